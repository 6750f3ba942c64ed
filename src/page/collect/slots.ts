import { mark } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import { census } from "../dom/census.ts";
import { idOf } from "../dom/ids.ts";
import { closest, holds } from "../dom/tree.ts";
import { quote } from "./print.ts";
import { type Named, type Placed, spoken } from "./writer.ts";

const FEWEST = 4;
/** Anything narrower is an icon. */
const NARROWEST = 48;

function covers(over: DOMRect, slot: DOMRect): boolean {
  const width = Math.min(over.right, slot.right) - Math.max(over.left, slot.left);
  const middle = slot.top + slot.height / 2;
  return width > Math.min(over.width, slot.width) / 2 && over.top < middle && middle < over.bottom;
}

/**
 * A calendar lays its events over a grid of blank slots, and has them elsewhere in its markup. So each slot that lies
 * under some words says so, or it would read as free.
 */
export function markTakenSlots(lines: Placed[], named: Named[]): void {
  const blank = named.filter(({ role, names: [name = ""] }) => role === "clickable" && /^\(.*\)$/.test(name));
  const slots = blank
    .map(({ element }) => ({ element, box: element.getBoundingClientRect() }))
    .filter(({ box }) => box.width >= NARROWEST);
  if (slots.length < FEWEST) return;
  const overlays = lines.flatMap((line) => {
    const element = !line.pinned && line.atoms.length > 0 && closest(line.element, (one) => census.floating.has(one));
    return element ? { element, box: element.getBoundingClientRect(), line } : [];
  });
  for (const slot of slots) {
    const over = overlays.find(({ element, box }) => covers(box, slot.box) && !holds(element, slot.element));
    const ref = mark(idOf(slot.element));
    const line = over && !holds(slot.element, over.element) && lines.find(({ text }) => text.includes(ref));
    if (line)
      line.text = line.text.replace(ref, () => `(under ${quote(shorten(spoken(over.line).trim(), 30))}) ${ref}`);
  }
}
