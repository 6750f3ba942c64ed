import { type Line, MARKS, mark, type Reading, type ReadRequest } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import { mainScroller } from "../act/scroll.ts";
import { intersect, overlaps, screenBox } from "../dom/geometry.ts";
import { elementOf, findElement, idOf, Refusal } from "../dom/ids.ts";
import { findPanels } from "../facts/panels.ts";
import { isEditor } from "../facts/role.ts";
import { clean, cleanKeepingLines, learnSecrets } from "../facts/secrets.ts";
import { findCover, reachable } from "../facts/sight.ts";
import { editorSurfaces } from "../facts/surfaces.ts";
import { nextReading, reconcile } from "../refs/refs.ts";
import { rememberNames } from "../refs/target-name.ts";
import { signInInView } from "../sign-in/in-view.ts";
import { countRestyles, pushedOut } from "./away.ts";
import { economise } from "./economy.ts";
import { matches } from "./find.ts";
import { focusOf } from "./focus.ts";
import { optionsOf } from "./print.ts";
import { Sieve } from "./sieve.ts";
import { markTakenSlots } from "./slots.ts";
import { candidatesFor } from "./targets.ts";
import { Walk } from "./walk.ts";
import { levelOf } from "./within.ts";
import type { Placed } from "./writer.ts";

/** The margin above and below the screen, in screens. */
const MARGIN = { above: 0.05, below: 0.25 };
/** A long read lets the page run after this long. */
const SLICE_MS = 40;
const MATCHES_READ = 100;

/** An element; for a heading, everything up to the next heading of its rank. */
function section(element: Element): Element[] {
  const level = levelOf(element);
  if (!level) return [element];
  let start = element;
  while (!start.nextElementSibling && start.parentElement) start = start.parentElement;
  // A wrapper that holds only the heading and its edit link.
  if (start === element && (element.parentElement?.textContent.length ?? 0) < element.textContent.length + 20)
    start = element.parentElement ?? start;
  const parts = [start];
  const ends = (one: Element) =>
    [one, one.firstElementChild ?? one].some((head) => levelOf(head) && levelOf(head) <= level);
  for (let next = start.nextElementSibling; next && !ends(next); next = next.nextElementSibling) parts.push(next);
  return parts;
}

/** A line as the driver gets it. */
function bare({ id, text, kind, pinned, margin, window, hidden, region, layer }: Placed): Line {
  return { id, text, kind, pinned, margin, window, hidden, region, popup: layer && idOf(layer) };
}

/** Settles which number each element with a ref has, and writes that into the lines. */
function settleRefs(lines: Line[]): void {
  const ids = new Set(lines.flatMap(({ text }) => [...text.matchAll(MARKS)].map(([, id]) => Number(id))));
  const changes = reconcile([...ids].flatMap((id) => findElement(id) ?? []));
  if (!changes.size) return;
  for (const line of lines) {
    line.id = changes.get(line.id) ?? line.id;
    line.text = line.text.replace(MARKS, (_, id) => mark(changes.get(Number(id)) ?? Number(id)));
    if (line.pane) line.pane = changes.get(line.pane) ?? line.pane;
  }
}

function readingOf(lines: Line[], cover?: Element): Omit<Reading, "serial"> {
  const scroller = mainScroller(cover);
  const height = scroller?.clientHeight || innerHeight || 1;
  const scrolled = scroller?.scrollTop ?? 0;
  return {
    title: shorten(clean(document.title), 120),
    lines,
    above: scrolled / height,
    below: Math.max(0, (scroller?.scrollHeight ?? 0) - scrolled - height) / height,
    position: `${Math.round(scrolled / 40)} ${Math.round(scrollX / 40)}`,
    pushedOut: [],
    covered: false,
  };
}

function readScreen(request: ReadRequest): Reading {
  const serial = nextReading();
  const screen = request.window ? intersect(screenBox(), request.window) : screenBox();
  const withMargin = { ...screen, top: -innerHeight * MARGIN.above, bottom: innerHeight * (1 + MARGIN.below) };
  const window = request.window ? screen : intersect(withMargin, reachable());
  const cover = findCover();
  const over = { cover, panels: cover ? [] : findPanels() };
  const walk = new Walk(request, screen, window, overlaps(screen, screen) ? [document.documentElement] : [], over);
  walk.run();
  const { named } = walk.out;
  if (request.mode === "view") markTakenSlots(walk.out.lines, named);
  const lines =
    request.mode === "view" ? economise(walk.out.lines, named) : walk.out.lines.filter(({ kind }) => kind !== "text");
  rememberNames(named);
  settleRefs(lines);
  const reading = {
    ...readingOf(lines.map(bare), cover),
    serial,
    covered: walk.hidSomething && (cover ? ("wholly" as const) : ("partly" as const)),
    ...signInInView(named.map(({ element }) => element)),
  };
  if (request.mode === "index") return reading;
  return {
    ...reading,
    ...(walk.readPopup && cover && { above: 0, below: 0 }),
    pushedOut: pushedOut(lines, window, over),
    restyles: countRestyles(),
    canvas: named.some(({ role }) => role === "canvas"),
    focus: focusOf(lines, named),
  };
}

let generation = 0;

/** Ends every long read that is under way. */
export function cancelReads(): void {
  generation++;
}

async function finish(walk: Walk): Promise<void> {
  const own = generation;
  while (!walk.run(SLICE_MS)) {
    await new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = resolve;
      port2.postMessage(0);
    });
    if (own !== generation) throw new Refusal("cancelled", "The read was cancelled.");
    // The page has run, and may have filled a secret field.
    learnSecrets();
  }
}

/** The whole text of a field or an editor, as it would have to be typed back. */
function fieldText(root: Element, lines: Placed[]): Line[] | undefined {
  const line = (text: string): Line => ({ id: idOf(root), kind: "text", text });
  if (root instanceof HTMLSelectElement) return [line(optionsOf(root, 5000))];
  if (
    root instanceof HTMLTextAreaElement ||
    (root instanceof HTMLInputElement && root.matches(":read-write,[readonly],:disabled"))
  )
    return cleanKeepingLines(root.value).split("\n").map(line);
  return isEditor(root) || editorSurfaces().has(root) ? lines.slice(1).map(bare) : undefined;
}

function sieveFor({ mode, words, target }: ReadRequest): Sieve | undefined {
  if (mode === "find") return Sieve.for(words, MATCHES_READ);
  if (target?.within) return Sieve.for(target.within, undefined, target.name ?? "");
  return Sieve.for(target?.name);
}

async function readWhole(request: ReadRequest): Promise<Reading> {
  const { mode, target } = request;
  const root = request.root === undefined ? undefined : elementOf(request.root);
  const sieve = sieveFor(request);
  const walk = new Walk(request, screenBox(), reachable(), root ? section(root) : [document.documentElement], {
    sieve,
  });
  await finish(walk);
  const { lines: placed, named } = walk.out;
  const serial = nextReading();
  if (mode === "text") return { ...readingOf((root && fieldText(root, placed)) ?? placed.map(bare)), serial };
  rememberNames(named);
  const found = mode === "find" ? matches(placed, request.words ?? "") : undefined;
  let lines = found?.found ?? placed.map(bare);
  if (target) {
    let candidates = candidatesFor(target, placed, named);
    if (sieve && !candidates.length) {
      // The nearest names of a large page are taken from its screen.
      const near = new Walk({ mode: "view" }, screenBox(), screenBox(), [document.documentElement]);
      near.run();
      candidates = candidatesFor(target, near.out.lines, near.out.named);
    }
    lines = [...candidates, ...lines.filter(({ kind }) => kind === "frame")];
  }
  settleRefs(lines);
  return { ...readingOf(lines), serial, unfinished: found?.unfinished || sieve?.overflowed };
}

export async function read(request: ReadRequest): Promise<Reading> {
  if (!document.documentElement)
    return { serial: 0, title: "", lines: [], above: 0, below: 0, position: "", pushedOut: [], covered: false };
  learnSecrets();
  return request.mode === "view" || request.mode === "index" ? readScreen(request) : readWhole(request);
}

/** What a person can read in an element, masked, with a mark for each ref. Call `learnSecrets` first. */
export function readText(element: Element, links = false): string {
  const walk = new Walk({ mode: "text", links }, screenBox(), reachable(), [element]);
  walk.run();
  return walk.out.lines.map(({ text }) => text).join("\n");
}
