import { formatTarget } from "../../protocol/target.ts";
import { MASK } from "../../redact/mask.ts";
import { textsIn } from "../../view/identity.ts";
import type { TextLine } from "../../view/line.ts";
import { nodesOf } from "../../view/line.ts";
import type { PageNode } from "../../view/node.ts";
import { isNamed } from "../../view/targets.ts";
import { LETTERS } from "../../view/words.ts";
import { treeOf } from "../collect/part.ts";
import { findElement } from "../dom/ids.ts";
import { clean } from "../facts/secrets.ts";
import { rowOf } from "./refs.ts";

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

function rowWords(element: Element): string | undefined {
  const { own = [], texts = [] } = rowOf(element) ?? {};
  const name = remembered.get(element)?.name ?? "";
  const usable = (words: string[]) => words.filter((text) => !text.includes(MASK) && !name.includes(text));
  const [unique, all] = [usable(own), usable(texts)];
  return (unique.find((text) => LETTERS.test(text)) ?? unique[0] ?? all[0])?.replace(/^(.{20,80})\s.*$/, "$1");
}

const firstWords = (element: Element): string | undefined =>
  textsIn(treeOf([element], ROW_CHARACTERS), 12).find((text) => !text.includes(MASK));

/** An element as a target by name, for a routine. */
export function targetName(element: Element): string | undefined {
  const known = remembered.get(element);
  const { role, name } = known ?? { role: undefined, name: firstWords(element) };
  if (!role && !name) return undefined;
  const inRow = role !== "link" && element.parentElement?.closest("tr,[role=row]");
  const within = known?.twin || inRow ? (rowWords(element) ?? known?.heading) : undefined;
  return formatTarget({ role, name, within });
}

/** A form that is posted is about what its page's title names, unless that repeats a search. */
export function subjectOf(element: Element): string | undefined {
  const posts = element.closest("form[method=post i]") && element.matches("button,[type=submit]");
  const searched = [...new URLSearchParams(location.search).values()].filter((value) => LETTERS.test(value));
  return (posts && !searched.some((value) => document.title.includes(value)) && clean(document.title)) || undefined;
}
