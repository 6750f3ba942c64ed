import { onlyTicked } from "../../view/clock.ts";
import { hasNewSubject, type Identity, sameRow, withoutNumbers } from "../../view/identity.ts";
import { isToggle, type PageNode, takesValue } from "../../view/node.ts";
import { fold, likeness } from "../../view/words.ts";
import { census } from "../dom/census.ts";
import { ticks } from "../dom/clocks.ts";
import { bindId, elementOf, findElement, idOf, Refusal } from "../dom/ids.ts";
import { ancestor } from "../dom/tree.ts";
import { Identifier, isUntouched, ownStamp, type Stamped } from "./identifier.ts";

/** What a number stood for when it was last read. */
interface Seen extends Stamped {
  /** The reading in which its caption last changed, or in which it was found again at another address. */
  changedAt: number;
  /** The reading that was the latest when it was last acted on. */
  actedAt?: number;
  address: string;
  /** When it was read, and how many actions there had been by then. */
  at: number;
  actions: number;
}

interface Newcomer {
  element: Element;
  id: number;
  now: Stamped;
}

const KEPT = 25_000;
/** Captions that share fewer of their letter pairs name different things. */
const RELATED = 0.5;

const seen = new Map<number, Seen>();
let serial = 0;
let actions = 0;

/** Counts a reading, and returns its number. */
export const nextReading = (): number => ++serial;

const kindOf = ({ tag, role }: Identity): string => `${tag} ${role}`;
const isPressed = ({ tag, role }: Identity): boolean =>
  /^(button|link|generic)$/.test(role) && /^(a|button|span|div|i)$/.test(tag);
/** A field or a heading is nothing but what it is called. */
const goesByCaption = (identity: Identity): boolean =>
  takesValue(identity) || isToggle(identity) || identity.role === "heading";

const rowKey = ({ row }: Identity): string =>
  row ? `${row.texts.length <= 2 ? row.texts.map(withoutNumbers) : ""} ${row.lead ?? row.texts}` : "";
const isTelling = (identity: Identity): boolean =>
  identity.caption !== "" || !goesByCaption(identity) || identity.row?.doubtful === false;
const exactKey = ({ tag, role, caption, row }: Identity): string =>
  `${tag} ${role}\n${caption}\n${row ? (row.lead ?? [row.key, row.texts]) : ""}`;

/** The ways in which a redrawn element is known again, from the surest. */
const KEYS: Array<(identity: Identity) => string | undefined> = [
  (identity) => (isTelling(identity) ? exactKey(identity) : undefined),
  // The same place in the same row, for a button that a redraw has also given another caption.
  (identity) =>
    identity.row?.lead && isPressed(identity)
      ? `${kindOf(identity)}\n${identity.row.place}\n${rowKey(identity)}`
      : undefined,
  (identity) =>
    identity.row?.doubtful !== false && isTelling(identity) ? `${kindOf(identity)}\n${identity.caption}` : undefined,
  (identity) => identity.opens && `${kindOf(identity)}\n${identity.opens}`,
];

const ageOf = ({ at }: Seen): number => (performance.now() - at) / 1000;

/** Whether only a count or a clock in a caption has moved. */
function hasOnlyMoved(was: Seen, now: Identity, element: Element): boolean {
  if (was.opens !== undefined && was.opens === now.opens) return true;
  return ticks(element) && onlyTicked(was.caption, now.caption, ageOf(was));
}

/** What a button stands among may change by the agent's own doing. If it changes by itself, the button is for something else. */
const sameThing = (was: Seen, now: Identity): boolean =>
  sameRow(was.row, now.row, ageOf(was)) && (was.actions < actions || !hasNewSubject(was, now, ageOf(was)));

function isRenamedOutright(was: Seen, now: Identity): boolean {
  const [before, after] = [fold(was.caption), fold(now.caption)];
  const related = before.includes(after) || after.includes(before) || likeness(before, after) >= RELATED;
  return goesByCaption(now) && !related && (was.actedAt ?? -1) < serial - 1;
}

function remember(id: number, now: Stamped, element: Element): void {
  const was = seen.get(id);
  const moved = was && was.address !== location.href && !findElement(id) && !now.opens;
  const renamed = was && was.caption !== now.caption && !hasOnlyMoved(was, now, element);
  const changedAt = renamed || moved ? serial : (was?.changedAt ?? 0);
  seen.delete(id);
  seen.set(id, { ...now, changedAt, actedAt: was?.actedAt, address: location.href, at: performance.now(), actions });
  if (seen.size > KEPT) for (const oldest of [...seen.keys()].slice(0, KEPT / 10)) seen.delete(oldest);
}

/** Those whose new captions show that a list has passed its elements on: one went to a neighbour, or many changed at once. */
function passedOn(renamed: Newcomer[], others: Newcomer[]): Newcomer[] {
  const all = [...renamed, ...others];
  const before = new Set(all.flatMap(({ id }) => (seen.has(id) ? exactKey(seen.get(id) as Seen) : [])));
  const after = new Set(all.map(({ now }) => exactKey(now)));
  const kinds = Map.groupBy(renamed, ({ id, now, element }) =>
    now.row || hasOnlyMoved(seen.get(id) as Seen, now, element)
      ? undefined
      : `${kindOf(now)} ${element.getAttribute("class")}`,
  );
  kinds.delete(undefined);
  const many = new Set([...kinds.values()].filter(({ length }) => length >= 3).flat());
  return renamed.filter(
    (one) => many.has(one) || before.has(exactKey(one.now)) || after.has(exactKey(seen.get(one.id) as Seen)),
  );
}

/** Gives the numbers of elements that are gone to those that a redraw has put in their place. Returns who is left without one. */
function adopt(newcomers: Newcomer[], changes: Map<number, number>): Set<Newcomer> {
  const waiting = new Set(newcomers);
  const orphans = new Set(waiting.size ? [...seen].filter(([id]) => !findElement(id)) : []);
  for (const keyOf of orphans.size ? KEYS : []) {
    const lost = Map.groupBy(orphans, ([, was]) => keyOf(was));
    lost.delete(undefined);
    for (const [key, [one, twin]] of Map.groupBy(waiting, ({ now }) => keyOf(now))) {
      const [orphan, another] = (lost.get(key) ?? []).filter(([, was]) => one && sameThing(was, one.now));
      if (!one || twin || !orphan || another) continue;
      remember(orphan[0], one.now, one.element);
      bindId(orphan[0], one.element);
      changes.set(one.id, orphan[0]);
      waiting.delete(one);
      orphans.delete(orphan);
    }
  }
  return waiting;
}

/**
 * Keeps each number with the thing that it was given to. A redrawn element gets its number back, and an element that
 * a list now uses for another row loses it. Returns the new number for each that has changed.
 */
export function reconcile(elements: Iterable<Element>, tree?: PageNode): Map<number, number> {
  const identifier = new Identifier(tree);
  const [fresh, renamed, reused]: [Newcomer[], Newcomer[], Newcomer[]] = [[], [], []];
  for (const element of elements) {
    const id = idOf(element);
    const was = seen.get(id);
    if (was && isUntouched(element, was)) {
      was.actions = actions;
      continue;
    }
    const one = { element, id, now: identifier.of(element) };
    if (!was) fresh.push(one);
    else if (!sameThing(was, one.now) || isRenamedOutright(was, one.now)) reused.push(one);
    else if (was.caption !== one.now.caption) renamed.push(one);
    else remember(id, one.now, element);
  }
  const passed = new Set(passedOn(renamed, [...fresh, ...reused]));
  for (const one of renamed) passed.has(one) ? reused.push(one) : remember(one.id, one.now, one.element);
  for (const { id } of reused) bindId(id);

  const changes = new Map<number, number>();
  for (const { element, id, now } of adopt([...fresh, ...reused], changes)) {
    remember(idOf(element), now, element);
    if (idOf(element) !== id) changes.set(id, idOf(element));
  }
  return changes;
}

/** Looks for what a redraw has put in the place of an element that is gone, or that now shows another row. */
function findAgain(was: Seen, former?: Element): void {
  const { tag, row, stamps } = was;
  const all = [document, ...census.roots].flatMap((root) => [...root.querySelectorAll(CSS.escape(tag))]);
  const words = row?.own.find((text) => stamps.row?.includes(text));
  const inRow = (element: Element) =>
    !words || all.length < 200 || ancestor(element, row?.up ?? 0)?.textContent.includes(words);
  const shapeOf = (stamp: string) => stamp.replace(was.opens ? /[\s\d.,+()]/g : /\s/g, "");
  const isLike = (element: Element) => shapeOf(ownStamp(element)) === shapeOf(stamps.own);
  nextReading();
  reconcile(
    all.filter((element) => element === former || (inRow(element) && isLike(element) && element.checkVisibility())),
  );
}

/** A caption may change untold where the agent's own last action changed it, and where only a count or a clock has. */
function mayBeRenamed(element: Element, was: Seen, now: Identity, toldAt: number): boolean {
  const others = [...seen.values()].filter((other) => other !== was && kindOf(other) === kindOf(was));
  if (!was.row && others.some((other) => other.caption === now.caption && !other.row)) return false;
  if ((was.actedAt ?? -1) >= toldAt) return true;
  const hasTwin = others.some(
    (other) => other.opens === now.opens && withoutNumbers(other.caption) === withoutNumbers(now.caption),
  );
  return was.changedAt <= toldAt && !hasTwin && hasOnlyMoved(was, now, element);
}

/** The element that a number stands for now. A row follows its content to whichever element has that. */
export function follow(id: number): Element {
  const [was, element] = [seen.get(id), findElement(id)];
  const movedOn = () => element && was?.row?.up === 0 && !isUntouched(element, was);
  if (was && (!element || movedOn())) findAgain(was, element);
  return elementOf(id);
}

/**
 * The element for a ref, if it is still what the agent saw in reading `toldAt`. Without `toldAt` the element is only
 * to be read, or has just been found by its name, so its caption may have changed.
 */
export function vouchFor(id: number, toldAt?: number): Element {
  const [element, was] = [follow(id), seen.get(id)];
  if (!was) return element;
  const now = isUntouched(element, was) ? was : new Identifier().of(element);
  const next = "Nothing was done. Use a ref from the current view.";
  if (!sameThing(was, now)) throw new Refusal("stale-ref", `That element now belongs to another row. ${next}`);
  if (toldAt !== undefined) {
    if ((now.caption !== was.caption || was.changedAt > toldAt) && !mayBeRenamed(element, was, now, toldAt))
      throw new Refusal("stale-ref", `That element no longer reads as it did when you saw it. ${next}`);
    was.actedAt = serial;
  }
  return element;
}

/** The row that an element stood in when it was last read. */
export const rowOf = (element: Element): Identity["row"] =>
  (seen.get(idOf(element)) ?? new Identifier().of(element)).row;

for (const type of ["pointerdown", "keydown", "input", "change"]) addEventListener(type, () => actions++, true);
