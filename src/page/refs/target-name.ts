import { formatTarget } from "../../protocol/target.ts";
import { MASK } from "../../redact/mask.ts";
import { Walk } from "../collect/walk.ts";
import { type Named, type Placed, spoken } from "../collect/writer.ts";
import { screenBox } from "../dom/geometry.ts";
import { closest, holds } from "../dom/tree.ts";
import { isRow } from "../facts/record.ts";
import { clean } from "../facts/secrets.ts";
import { reachable } from "../facts/sight.ts";

interface Remembered {
  named: Named;
  /** Another element of the same reading had its role and name. */
  twin: boolean;
  /** The heading that it stood under. */
  heading?: string;
}

const remembered = new WeakMap<Element, Remembered>();

/** Keeps what a reading called each element, so that a ref can be turned into a name without reading the page again. */
export function rememberNames(elements: Named[]): void {
  const counts = new Map<string, number>();
  const keyOf = ({ role, names }: Named) => `${role} ${names[0]}`;
  for (const one of elements) counts.set(keyOf(one), (counts.get(keyOf(one)) ?? 0) + 1);
  let heading: string | undefined;
  for (const named of elements) {
    remembered.set(named.element, { named, twin: counts.get(keyOf(named)) !== 1, heading });
    if (named.role === "heading" || named.role === "dialog") heading = named.names[0];
  }
}

function linesOf(root: Element): Placed[] {
  const walk = new Walk({ mode: "text", limit: 600 }, screenBox(), reachable(), [root]);
  walk.run();
  return walk.out.lines;
}

/** Words that a person can read in `root`, apart from those of `element` and of other buttons. */
function wordsIn(root: Element, element?: Element): string[] {
  return linesOf(root).flatMap((line) =>
    line.atoms
      .filter((atom) => !element || !(holds(element, atom.element) || atom.element.closest("button,input,select")))
      .map(({ text }) => clean(text).trim())
      .filter((text) => /[\p{L}\p{N}]/u.test(text) && !text.includes(MASK) && spoken(line).includes(text)),
  );
}

function rowWords(element: Element): string | undefined {
  let words: string[] = [];
  const row = closest(element, (one) => one !== element && isRow(one) && (words = wordsIn(one, element)).length);
  if (!row) return undefined;
  const others = [row.previousElementSibling, row.nextElementSibling].map((one) => one?.textContent ?? "");
  const own = words.filter((text) => !others.some((other) => other.includes(text)));
  return (own.find((text) => /\p{L}/u.test(text)) ?? own[0] ?? words[0])?.replace(/^(.{20,80})\s.*$/, "$1");
}

/** An element as a target by name, for a routine. */
export function targetName(element: Element): string | undefined {
  const known = remembered.get(element);
  const { role, names } = known?.named ?? { role: undefined, names: wordsIn(element) };
  if (!role && !names[0]) return undefined;
  const inRow = role !== "link" && element.parentElement?.closest("tr,[role=row]");
  const within = known?.twin || inRow ? (rowWords(element) ?? known?.heading) : undefined;
  return formatTarget({ role, name: names[0], within });
}
