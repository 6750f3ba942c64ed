// Chrome runs a sandboxed `srcdoc` frame in a process of its own and does not wait for the debugger there, so its
// first requests would pass unguarded. Each one is therefore loaded empty, and gets its content once it is guarded.

/** Under this policy a frame runs no script and loads nothing. */
const MUTE = "default-src 'none'; sandbox";

const frames = document.getElementsByTagName("iframe");
const seen = new WeakSet<HTMLIFrameElement>();
/** The page's own `csp` attribute, for each frame that has ours in its place. */
const muted = new WeakMap<HTMLIFrameElement, string | null>();
const held = new Map<HTMLIFrameElement, { content: string; loaded: boolean }>();
/** When each frame that does not have its content yet was last held or filled. A lazy one may never load. */
const coming = new Map<HTMLIFrameElement, number>();
const COMING_MS = 2000;
let askForGuard: () => void;
let policy: { createHTML(html: string): string } | null | undefined;

/** Trusted Types bind this world too. A page that lists its policies by name leaves us no way to refill a frame. */
function mayRefill(): boolean {
  try {
    if (policy === undefined)
      policy = Reflect.get(window, "trustedTypes").createPolicy("pikobot", { createHTML: String });
  } catch {
    policy = null;
  }
  return policy !== null;
}

function fill(frame: HTMLIFrameElement, html: string): void {
  frame.srcdoc = policy?.createHTML(html) ?? html;
}

const needsHold = (frame: HTMLIFrameElement): boolean =>
  frame.hasAttribute("sandbox") && !frame.sandbox.contains("allow-same-origin") && mayRefill();

/** Makes a frame's first load harmless, since that can run before the observer has emptied the frame. */
export function mute(frame: HTMLIFrameElement): void {
  if (seen.has(frame) || muted.has(frame) || !needsHold(frame)) return;
  muted.set(frame, frame.getAttribute("csp"));
  frame.setAttribute("csp", MUTE);
  // In a shadow root, this is the only sign of it.
  frame.addEventListener("load", onLoad, true);
}

export function unmute(frame: HTMLIFrameElement): void {
  const own = muted.get(frame);
  muted.delete(frame);
  if (frame.getAttribute("csp") !== MUTE) return;
  if (own) frame.setAttribute("csp", own);
  else frame.removeAttribute("csp");
}

function hold(frame: HTMLIFrameElement): void {
  seen.add(frame);
  held.set(frame, { content: frame.srcdoc, loaded: false });
  coming.set(frame, performance.now());
  // Taking it out of the document is what ends the navigation that has already begun.
  const { parentNode, nextSibling } = frame;
  frame.remove();
  unmute(frame);
  fill(frame, "");
  parentNode?.insertBefore(frame, nextSibling);
}

function onLoad(event: Event): void {
  const frame = event.target as HTMLIFrameElement;
  const entry = held.get(frame);
  if (!entry && !(muted.has(frame) && frame.srcdoc)) return void coming.delete(frame);
  event.stopImmediatePropagation();
  if (!entry) return hold(frame);
  entry.loaded = true;
  askForGuard();
  // The driver answers sooner than this, unless it has let go of the tab.
  setTimeout(releaseFrames, 3000);
}

/** Gives their content to the held frames that have loaded. */
export function releaseFrames(): void {
  for (const [frame, { content, loaded }] of held) {
    if (!loaded) continue;
    held.delete(frame);
    coming.set(frame, performance.now());
    if (frame.srcdoc === "") fill(frame, content);
  }
}

/** Whether a frame that we have held back is still to show its content. */
export function awaitsFrame(): boolean {
  for (const [frame, since] of coming)
    if (!frame.isConnected || performance.now() - since > COMING_MS) coming.delete(frame);
  return coming.size > 0;
}

export function holdInlineFrames(ask: () => void): void {
  askForGuard = ask;
  new MutationObserver(() => {
    for (const frame of frames)
      if (!seen.has(frame) && frame.srcdoc && (needsHold(frame) || frame.getAttribute("csp") === MUTE)) hold(frame);
  }).observe(document, { subtree: true, childList: true, attributeFilter: ["srcdoc"] });
  document.addEventListener("load", onLoad, true);
}
