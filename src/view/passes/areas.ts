import type { Box } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import { contains, demote, hasState, isControl, nodesIn, ownWords, type PageNode, takesValue } from "../node.ts";
import { quote } from "../print.ts";

const FEWEST_SLOTS = 4;
/** Anything narrower is an icon. */
const NARROWEST_SLOT = 48;

/** A drop area matters where there is something to drag, or where it says what it takes. */
export function dropIdleDropAreas(nodes: PageNode[]): void {
  const drags = nodes.some(({ role }) => role === "draggable");
  for (const area of nodes.filter(({ role }) => role === "droparea")) {
    const inside = nodesIn(area);
    if (drags ? !area.name && inside.some(takesValue) : !area.name || inside.some(isControl)) demote(area);
  }
}

/** A blank place that cannot be clicked, such as a calendar's cell before the first day, is only blank. */
export function dropDisabledBlanks(nodes: PageNode[]): void {
  for (const node of nodes)
    if (
      node.role === "clickable" &&
      node.name === "(unnamed)" &&
      node.parent?.role === "cell" &&
      hasState(node, "disabled")
    )
      demote(node);
}

function covers(over: Box, slot: Box): boolean {
  const width = Math.min(over.right, slot.right) - Math.max(over.left, slot.left);
  const middle = (slot.top + slot.bottom) / 2;
  return (
    width > Math.min(over.right - over.left, slot.right - slot.left) / 2 && over.top < middle && middle < over.bottom
  );
}

/**
 * A calendar lays its events over a grid of blank slots, and has them elsewhere in its markup. So each slot that lies
 * under some words says so, or it would read as free.
 */
export function markTakenSlots(nodes: PageNode[]): void {
  const slots = nodes.filter(
    ({ role, nameSource, box }) =>
      role === "clickable" && nameSource === "markup" && box.right - box.left >= NARROWEST_SLOT,
  );
  if (slots.length < FEWEST_SLOTS) return;
  const overlays = nodes.filter(({ floating, place }) => floating && !place?.pinned);
  for (const slot of slots) {
    const over = overlays.filter((one) => covers(one.box, slot.box) && !contains(one, slot) && !contains(slot, one));
    const words = over.map(ownWords).findLast(Boolean);
    if (words) slot.shows = `under ${quote(shorten(words, 30))}`;
  }
}
