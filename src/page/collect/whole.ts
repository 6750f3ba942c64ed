import type { Line, Reading, ReadRequest } from "../../protocol/view.ts";
import { find } from "../../view/find.ts";
import { linesOf } from "../../view/lines.ts";
import type { PageNode } from "../../view/node.ts";
import { listOptions, render } from "../../view/print.ts";
import { candidatesFor } from "../../view/targets.ts";
import { screenBox } from "../dom/geometry.ts";
import { idOf, Refusal } from "../dom/ids.ts";
import { optionLabels } from "../facts/drawn-field.ts";
import { isEditor } from "../facts/role.ts";
import { clean, cleanKeepingLines, learnSecrets } from "../facts/secrets.ts";
import { findCover, reachable } from "../facts/sight.ts";
import { editorSurfaces } from "../facts/surfaces.ts";
import { follow, nextReading } from "../refs/refs.ts";
import { rememberNames } from "../refs/target-name.ts";
import { Collector } from "./collector.ts";
import { cutToSection, partAt } from "./part.ts";
import { Prefilter } from "./prefilter.ts";
import { readingOf, settleLines, settleMatches } from "./reading.ts";

/** A long read lets the page run after this long. */
const SLICE_MS = 40;
const MATCHES_READ = 100;
let generation = 0;

/** Ends every long read that is under way. */
export function cancelReads(): void {
  generation++;
}

async function finish(collector: Collector): Promise<PageNode> {
  const own = generation;
  while (!collector.run(SLICE_MS)) {
    await new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = resolve;
      port2.postMessage(0);
    });
    if (own !== generation) throw new Refusal("cancelled", "The read was cancelled.");
    // The page has run, and may have filled a secret field.
    learnSecrets();
  }
  return collector.tree();
}

/** The whole text of a field or an editor, as it would have to be typed back. */
function fieldText(root: Element, lines: Line[]): Line[] | undefined {
  const line = (text: string): Line => ({ id: idOf(root), kind: "text", text });
  if (root instanceof HTMLSelectElement) return [line(listOptions(optionLabels(root)?.map(clean) ?? [], 5000))];
  if (
    root instanceof HTMLTextAreaElement ||
    (root instanceof HTMLInputElement && root.matches(":read-write,[readonly],:disabled"))
  )
    return cleanKeepingLines(root.value).split("\n").map(line);
  return isEditor(root) || editorSurfaces().has(root) ? lines.slice(1) : undefined;
}

function prefilterFor({ mode, words, target }: ReadRequest): Prefilter | undefined {
  if (mode === "find") return Prefilter.for(words, MATCHES_READ);
  if (target?.within) return Prefilter.for(target.within, undefined, target.name ?? "");
  return Prefilter.for(target?.name);
}

export async function readWhole(request: ReadRequest): Promise<Reading> {
  const { mode, target, limit, links } = request;
  const root = request.root === undefined ? undefined : follow(request.root);
  const prefilter = root ? undefined : prefilterFor(request);
  const { roots, from } = root ? partAt(root) : { roots: [document.documentElement] };
  const [screen, cover] = [screenBox(), target && !root ? findCover() : undefined];
  const collector = new Collector(mode, roots, { screen, window: reachable(), prefilter, limit, cover, from });
  const tree = cutToSection(await finish(collector), from);
  const lines = linesOf(tree);
  const serial = nextReading();
  const reading = (own: Line[]) => ({ ...readingOf(own, serial), hosts: collector.hosts.ids });
  if (mode === "text") {
    const rendered = lines.map((line) => render(line, { links, bare: true }));
    return { ...reading((root && fieldText(root, rendered)) ?? rendered), unfinished: collector.wasCut };
  }
  rememberNames(lines);
  if (mode === "find") {
    const { found, unfinished } = find(lines, request.words ?? "", innerHeight);
    return { ...reading(settleMatches(found, tree)), unfinished: unfinished || prefilter?.overflowed };
  }
  if (!target) {
    settleLines(tree, lines);
    return reading(lines.map((line) => render(line)));
  }
  let candidates = candidatesFor(target, lines);
  // The nearest names of a large page are taken from its screen.
  if (prefilter && !candidates.length)
    candidates = candidatesFor(target, linesOf(new Collector("view", roots, { screen, window: screen }).tree()));
  const frames = lines.filter(({ node }) => node.role === "frame").map((line) => render(line));
  return reading(settleMatches([...candidates, ...frames], tree));
}
