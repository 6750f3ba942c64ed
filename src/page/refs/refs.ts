import { census } from "../dom/census.ts";
import { bindId, elementOf, findElement, idOf, Refusal } from "../dom/ids.ts";
import { ancestor, Identifier, type Identity, isUntouched, labelOf, sameRow, withoutNumbers } from "./identity.ts";

/** What a number stood for when it was last read. */
interface Seen extends Identity {
  /** The reading in which its label last changed, or in which it was found again at another address. */
  changedAt: number;
  /** The reading that was the latest when it was last acted on. */
  actedAt?: number;
  address: string;
}

interface Newcomer {
  element: Element;
  id: number;
  now: Identity;
}

const KEPT = 25_000;
const seen = new Map<number, Seen>();
let serial = 0;

/** Counts a reading, and returns its number. */
export const nextReading = (): number => ++serial;

const rowKey = ({ row }: Identity): string =>
  row ? `${row.texts.length <= 2 ? row.texts.map(withoutNumbers) : ""} ${row.lead ?? row.texts}` : "";
const exactKey = (identity: Identity): string =>
  `${identity.kind}\n${identity.label}\n${identity.row ? (identity.row.lead ?? identity.row.texts) : ""}`;
/** The same place in the same row, for a button that a redraw has also given another label. */
const placeKey = (identity: Identity): string | undefined =>
  identity.row?.lead && `${identity.kind}\n${identity.row.place}\n${rowKey(identity)}`;

const looseKey = ({ kind, label, row }: Identity): string | undefined =>
  !row || row.doubtful ? `${kind}\n${label}` : undefined;

function remember(id: number, now: Identity): void {
  const was = seen.get(id);
  const moved = was && was.address !== location.href && !findElement(id);
  const changedAt = was && (was.label !== now.label || moved) ? serial : (was?.changedAt ?? 0);
  seen.delete(id);
  seen.set(id, { ...now, changedAt, actedAt: was?.actedAt, address: location.href });
  if (seen.size > KEPT) for (const oldest of [...seen.keys()].slice(0, KEPT / 10)) seen.delete(oldest);
}

function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string | undefined): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== undefined) groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

/** Those whose new labels show that a list has passed its elements on: a label went to a neighbour, or many changed at once. */
function passedOn(renamed: Newcomer[], others: Newcomer[]): Newcomer[] {
  const before = new Set(
    [...renamed, ...others].flatMap(({ id }) => (seen.has(id) ? exactKey(seen.get(id) as Seen) : [])),
  );
  const after = new Set([...renamed, ...others].map(({ now }) => exactKey(now)));
  const kinds = groupBy(renamed, ({ id, now, element }) =>
    now.row || (withoutNumbers(now.label) === withoutNumbers(seen.get(id)?.label ?? "") && element.localName === "a")
      ? undefined
      : `${now.kind} ${element.getAttribute("class")}`,
  );
  const many = new Set([...kinds.values()].filter(({ length }) => length >= 3).flat());
  return renamed.filter(
    (one) => many.has(one) || before.has(exactKey(one.now)) || after.has(exactKey(seen.get(one.id) as Seen)),
  );
}

/**
 * Keeps each number with the thing that it was given to. A redrawn element gets its number back, and an element that
 * a list now uses for another row loses it. Returns the new number for each that has changed.
 */
export function reconcile(elements: Iterable<Element>): Map<number, number> {
  const identifier = new Identifier();
  const [fresh, renamed, reused]: [Newcomer[], Newcomer[], Newcomer[]] = [[], [], []];
  for (const element of elements) {
    const id = idOf(element);
    const was = seen.get(id);
    if (was && isUntouched(element, was)) continue;
    const now = identifier.of(element);
    if (was && was.label === now.label && sameRow(was.row, now.row)) remember(id, now);
    else (!was ? fresh : sameRow(was.row, now.row) ? renamed : reused).push({ element, id, now });
  }
  const passed = new Set(passedOn(renamed, [...fresh, ...reused]));
  for (const one of renamed) passed.has(one) ? reused.push(one) : remember(one.id, one.now);
  for (const { id } of reused) bindId(id);

  const waiting = new Set([...fresh, ...reused]);
  const changes = new Map<number, number>();
  const orphans = new Set(waiting.size ? [...seen].filter(([id]) => !findElement(id)) : []);
  for (const keyOf of orphans.size ? [exactKey, placeKey, looseKey] : []) {
    const lost = groupBy(orphans, ([, was]) => keyOf(was));
    for (const [key, [one, twin]] of groupBy(waiting, ({ now }) => keyOf(now))) {
      const matches = (lost.get(key) ?? []).filter(([, was]) => sameRow(was.row, one?.now.row));
      const [orphan] = matches;
      if (!one || twin || !orphan || matches.length > 1) continue;
      remember(orphan[0], one.now);
      bindId(orphan[0], one.element);
      changes.set(one.id, orphan[0]);
      waiting.delete(one);
      orphans.delete(orphan);
    }
  }
  for (const { element, id, now } of waiting) {
    remember(idOf(element), now);
    if (idOf(element) !== id) changes.set(id, idOf(element));
  }
  return changes;
}

/** Looks for what a redraw has put in the place of an element that is gone. */
function findAgain(was: Seen): void {
  const [tag = "*"] = was.kind.split(" ");
  const all = [document, ...census.roots].flatMap((root) => [...root.querySelectorAll(CSS.escape(tag))]);
  const words = was.row?.own.find((text) => was.row?.raw.includes(text));
  const inRow = (element: Element) =>
    !words || all.length < 200 || ancestor(element, was.row?.up ?? 0)?.textContent.includes(words);
  nextReading();
  reconcile(all.filter((element) => inRow(element) && labelOf(element) === was.label && element.checkVisibility()));
}

/** A label may change untold where the agent's own last action changed it, and where only a link's count has. */
function mayBeRenamed(element: Element, was: Seen, toldAt: number): boolean {
  const label = labelOf(element);
  const isAnothers = [...seen.values()].some(
    (other) => other !== was && other.kind === was.kind && other.label === label && !other.row,
  );
  if (isAnothers && !was.row) return false;
  if ((was.actedAt ?? -1) >= toldAt) return true;
  const bare = withoutNumbers(label);
  const isOnly = ![...seen.values()].some((other) => other !== was && withoutNumbers(other.label) === bare);
  return element.matches("a,[role=tab]") && label !== was.label && bare === withoutNumbers(was.label) && isOnly;
}

/**
 * The element for a ref, if it is still what the agent saw in reading `toldAt`. Without `toldAt` the element is only
 * to be read, so its label may have changed.
 */
export function vouchFor(id: number, toldAt?: number): Element {
  const before = seen.get(id);
  if (before && !findElement(id)) findAgain(before);
  const [element, was] = [elementOf(id), seen.get(id)];
  if (!was) return element;
  const now = isUntouched(element, was) ? was : new Identifier().of(element);
  const next = "Nothing was done. Use a ref from the current view.";
  if (!sameRow(was.row, now.row)) throw new Refusal("stale-ref", `That element now belongs to another row. ${next}`);
  if (toldAt === undefined) return element;
  if ((now.label !== was.label || was.changedAt > toldAt) && !mayBeRenamed(element, was, toldAt))
    throw new Refusal("stale-ref", `That element no longer reads as it did when you saw it. ${next}`);
  was.actedAt = serial;
  return element;
}
