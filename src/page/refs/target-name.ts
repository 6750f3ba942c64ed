import { formatTarget } from "../../protocol/target.ts";
import { MASK } from "../../redact/mask.ts";
import type { TextLine } from "../../view/line.ts";
import { nodesOf } from "../../view/line.ts";
import type { PageNode } from "../../view/node.ts";
import { isControl, nodesIn } from "../../view/node.ts";
import { isNamed } from "../../view/targets.ts";
import { LETTERS, WORDS } from "../../view/words.ts";
import { treeOf } from "../collect/part.ts";
import { findElement, idOf } from "../dom/ids.ts";
import { closest } from "../dom/tree.ts";
import { partsOfRow } from "../facts/grid.ts";
import { isRow } from "../facts/record.ts";

interface Remembered extends Pick<PageNode, "role" | "name"> {
  /** Another element of the same reading had its role and name. */
  twin: boolean;
  /** The heading that it stood under. */
  heading?: string;
}

const ROW_CHARACTERS = 600;
const remembered = new WeakMap<Element, Remembered>();

/** Keeps what a reading called each element, so that a ref can be turned into a name without reading the page again. */
export function rememberNames(lines: TextLine[]): void {
  const nodes = lines.flatMap(nodesOf).filter(isNamed);
  const counts = new Map<string, number>();
  const keyOf = ({ role, name }: PageNode) => `${role} ${name}`;
  for (const node of nodes) counts.set(keyOf(node), (counts.get(keyOf(node)) ?? 0) + 1);
  let heading: string | undefined;
  for (const node of nodes) {
    const { id, role, name, aliases } = node;
    const element = findElement(id);
    if (element)
      remembered.set(element, {
        role,
        name: name || (aliases?.[0] ?? ""),
        twin: counts.get(keyOf(node)) !== 1,
        heading,
      });
    if (role === "heading" || role === "dialog") heading = name;
  }
}

/** Words that a person can read in some elements, apart from those of `except` and of other buttons and fields. */
function wordsIn(roots: Element[], except?: Element): string[] {
  const isPassive = (node: PageNode) =>
    (!except || node.id !== idOf(except)) && (!isControl(node) || node.role === "link");
  return nodesIn(treeOf(roots, ROW_CHARACTERS), isPassive)
    .flatMap((node) => (node.role === "text" && isPassive(node) ? node.name.trim() : []))
    .filter((text) => WORDS.test(text) && !text.includes(MASK));
}

function rowWords(element: Element): string | undefined {
  let words: string[] = [];
  const row = closest(
    element,
    (one) => one !== element && isRow(one) && (words = wordsIn(partsOfRow(one), element)).length,
  );
  if (!row) return undefined;
  const others = [row.previousElementSibling, row.nextElementSibling].map((one) => one?.textContent ?? "");
  const own = words.filter((text) => !others.some((other) => other.includes(text)));
  return (own.find((text) => LETTERS.test(text)) ?? own[0] ?? words[0])?.replace(/^(.{20,80})\s.*$/, "$1");
}

/** An element as a target by name, for a routine. */
export function targetName(element: Element): string | undefined {
  const known = remembered.get(element);
  const { role, name } = known ?? { role: undefined, name: wordsIn([element])[0] };
  if (!role && !name) return undefined;
  const inRow = role !== "link" && element.parentElement?.closest("tr,[role=row]");
  const within = known?.twin || inRow ? (rowWords(element) ?? known?.heading) : undefined;
  return formatTarget({ role, name, within });
}
