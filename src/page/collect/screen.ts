import type { Reading, ReadRequest } from "../../protocol/view.ts";
import { nodesOf } from "../../view/line.ts";
import { indexOf, linesOf } from "../../view/lines.ts";
import { dropDisabledBlanks, dropIdleDropAreas, markTakenSlots } from "../../view/passes/areas.ts";
import { withoutRepeats } from "../../view/passes/repeats.ts";
import { renderComparable } from "../../view/print.ts";
import { isNamed } from "../../view/targets.ts";
import { intersect, overlaps, screenBox } from "../dom/geometry.ts";
import { findElement } from "../dom/ids.ts";
import { findPanels } from "../facts/panels.ts";
import { knownSecrets } from "../facts/secrets.ts";
import { findCover, lastWordsBox, reachable } from "../facts/sight.ts";
import { nextReading } from "../refs/refs.ts";
import { rememberNames } from "../refs/target-name.ts";
import { signInInView } from "../sign-in/in-view.ts";
import { countRestyles, pushedOut } from "./away.ts";
import { Collector } from "./collector.ts";
import { focusOf } from "./focus.ts";
import { readingOf, settleLines } from "./reading.ts";
import { Recall } from "./recall.ts";

/** The margin above and below the screen, in screens. */
const MARGIN = { above: 0.05, below: 0.25 };
/** A page up to this size is given whole, since that costs less than a second call. */
const SMALL_PAGE = { screens: 3, characters: 1200 };

function isSmallPage(): boolean {
  const { body, scrollingElement: page } = document;
  if (!body || !page || page.scrollHeight <= innerHeight || page.scrollHeight > innerHeight * SMALL_PAGE.screens)
    return false;
  // Empty room at the end is where a page draws more as it is scrolled.
  const end = (lastWordsBox(body)?.bottom ?? 0) + scrollY;
  return body.innerText.length <= SMALL_PAGE.characters && page.scrollHeight - end < 300;
}

export function readScreen(request: ReadRequest): Reading {
  const { mode } = request;
  const serial = nextReading();
  const screen = request.window ? intersect(screenBox(), request.window) : screenBox();
  const cover = findCover();
  const small = mode === "view" && !request.window && !cover && isSmallPage();
  const margin = small ? { above: SMALL_PAGE.screens, below: SMALL_PAGE.screens } : MARGIN;
  const withMargin = { ...screen, top: -innerHeight * margin.above, bottom: innerHeight * (1 + margin.below) };
  const window = request.window ? screen : intersect(withMargin, reachable());
  const over = { cover, panels: cover ? [] : findPanels() };
  const collector = new Collector(mode, overlaps(screen, screen) ? [document.documentElement] : [], {
    screen,
    window,
    ...over,
    recall:
      mode === "view" ? new Recall(JSON.stringify([document.baseURI, screen, scrollY, knownSecrets()])) : undefined,
  });
  const tree = collector.tree(mode === "view" ? [dropIdleDropAreas, dropDisabledBlanks, markTakenSlots] : []);
  const lines = mode === "view" ? withoutRepeats(linesOf(tree)) : indexOf(tree);
  rememberNames(lines);
  settleLines(tree, lines);
  const [rendered, nodes] = [lines.map(renderComparable), lines.flatMap(nodesOf)];
  const reading = {
    ...readingOf(rendered, serial, cover),
    covered: collector.hidSomething && (cover ? ("wholly" as const) : ("partly" as const)),
    ...signInInView(nodes.filter(isNamed).flatMap(({ id }) => findElement(id) ?? [])),
    hosts: collector.hosts.ids,
  };
  if (mode === "index") return reading;
  return {
    ...reading,
    ...((small || (collector.readPopup && cover)) && { above: 0, below: 0 }),
    pushedOut: pushedOut(lines, rendered, window, over),
    restyles: countRestyles(),
    canvas: nodes.some(({ role }) => role === "canvas"),
    focus: focusOf(lines),
  };
}
