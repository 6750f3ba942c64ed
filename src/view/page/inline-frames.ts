// Chrome runs a sandboxed `srcdoc` frame in a process of its own and does not wait for the debugger there, so its
// first requests would pass unguarded. Each one is therefore loaded empty, and gets its content once it is guarded.

const frames = document.getElementsByTagName("iframe");
const seen = new WeakSet<HTMLIFrameElement>();
const held = new Map<HTMLIFrameElement, { content: string; loaded: boolean }>();

/** Gives their content to the held frames that have loaded. */
export function releaseFrames(): void {
  for (const [frame, { content, loaded }] of held) {
    if (!loaded) continue;
    held.delete(frame);
    if (frame.srcdoc === "") frame.srcdoc = content;
  }
}

export function holdInlineFrames(askForGuard: () => void): void {
  new MutationObserver(() => {
    for (const frame of frames) {
      if (
        seen.has(frame) ||
        !frame.srcdoc ||
        !frame.hasAttribute("sandbox") ||
        frame.sandbox.contains("allow-same-origin")
      )
        continue;
      seen.add(frame);
      held.set(frame, { content: frame.srcdoc, loaded: false });
      // Taking it out of the document is what ends the navigation that has already begun.
      const { parentNode, nextSibling } = frame;
      frame.remove();
      frame.srcdoc = "";
      parentNode?.insertBefore(frame, nextSibling);
    }
  }).observe(document, { subtree: true, childList: true, attributeFilter: ["srcdoc"] });

  const onLoad = (event: Event): void => {
    const entry = held.get(event.target as HTMLIFrameElement);
    if (!entry) return;
    event.stopImmediatePropagation();
    entry.loaded = true;
    askForGuard();
    // The hook answers sooner than this, unless it has let go of the tab.
    setTimeout(releaseFrames, 3000);
  };
  document.addEventListener("load", onLoad, true);
}
