import { onlyTicked, tellsTime, withoutTimes } from "../../view/clock.ts";
import { LETTERS, WORDS } from "../../view/words.ts";
import { descendants, holds, parentOf } from "../dom/tree.ts";
import { wordsBeside } from "../facts/beside.ts";
import { partsOfRow } from "../facts/grid.ts";
import { isCell, isMarkedRow, isRow, peersOf } from "../facts/record.ts";
import { ALERTS, CONTROLS } from "../facts/role.ts";

/** The record that an element belongs to: a row, a card or a dialog. */
interface Row {
  /** How many parents above the element it is. */
  up: number;
  /** Its whole text, to see at a glance that nothing has changed. */
  raw: string;
  texts: string[];
  /** Those of its texts that no row near it has. */
  own: string[];
  /** The first of those with letters in it. Its counts are left out where it is unique without them. */
  lead?: string;
  /** Which of the row's elements of its kind this one is, and of how many. */
  place: string;
  /** It may be a mere layout, so it helps to find an element again, but a change in it proves nothing. */
  doubtful: boolean;
  /** The texts of the rows near it. */
  near: Set<string>;
}

/** What makes an element the thing that an agent saw, whichever node stands for it. None of it leaves the page. */
export interface Identity {
  kind: string;
  caption: string;
  /** For a link or a tab: what it is apart from a count beside its words. */
  opens?: string;
  /** For a link that is in no list: where it leads. */
  href?: string;
  row?: Row;
  /** For a button that is in no list, or in a list of one: the words around it, which say what it acts on. */
  subject?: { up: number; texts: string[] };
}

const DIALOGS = "dialog,[role=dialog],[role=alertdialog]";
export const VALUE_HOLDERS =
  "input:not([type=button],[type=submit],[type=reset]),select,textarea,[contenteditable],[role=textbox],[role=combobox],[role=listbox],[role=slider]";
const OPENERS = "a,[role=link],[role=tab],[role=treeitem],[role=option],[aria-expanded]";
/** What these say is a state of the row or a passing message, and not what the row is about. */
const CHANGEABLE = `button,[role=button],[role=switch],select,textarea,[contenteditable],script,style,output,${ALERTS}`;
const LONGEST_CAPTION = 200;
const LONGEST_ROW = 2000;
/** A box that is taller is a part of the page, whose words are about many things. */
const SUBJECT_HEIGHT = 320;

export const withoutNumbers = (text: string): string => text.replace(/\d[\d.,]*/g, "#");

/** A number after a word, as in "Invoice 12", names something, and so do a date and a time. Any other counts something. */
function withoutCounts(text: string): string {
  if (tellsTime(text) || /\d[./-]\d+[./-]\d/.test(text)) return text;
  return text.replace(/(?<![\p{L}\d.,#/-]|\p{L}\.? )\d{1,4}([.,]\d{1,3})*(?![\d\p{L}])/gu, "#");
}

const oneRun = (text: string): string => text.replace(/\s+/g, " ").trim().slice(0, LONGEST_CAPTION);

function fieldCaption(field: Element): string {
  const label = (field as HTMLInputElement).labels?.[0];
  const words = label && !label.querySelector("select,textarea") ? label.textContent.trim() : "";
  const others = field.ariaLabelledByElements?.filter((one) => !holds(field, one)) ?? [];
  const given =
    words ||
    others
      .map(({ textContent }) => textContent)
      .join(" ")
      .trim();
  const own = given || (field.getAttribute("name") ?? field.getAttribute("placeholder"));
  return own ?? (field.matches("select,[role=combobox]") ? wordsBeside(field, "field") : undefined) ?? "";
}

/** A row is told by its words as a whole, some of which may change. */
const isRecord = (element: Element): boolean =>
  !element.matches(CONTROLS) && (element.matches("tr,[role=row]") || (element.childElementCount > 1 && isRow(element)));

/** What an element says of itself. It is cheaper than its name, and the same whatever of it is on screen. */
export function captionOf(element: Element): string {
  if (isRecord(element)) return "";
  const given = element.getAttribute("aria-label");
  if (given) return given;
  if (element.matches(VALUE_HOLDERS)) return fieldCaption(element);
  // A pane, a drop area or an editor's box holds other things, and is itself whatever they say.
  if (element.childElementCount > 8 || element.clientHeight > 160) return "";
  const names = [element.localName === "input" ? "value" : "title", "title", "value", "alt", "href"];
  return oneRun(element.textContent) || (names.map((name) => element.getAttribute(name)).find(Boolean) ?? "");
}

/** Where a link leads tells a count from a name. Without that, only a number in brackets or in a badge is a count. */
export function openerOf(element: Element, caption: string): string | undefined {
  if (!element.matches(OPENERS) || !LETTERS.test(caption) || tellsTime(caption)) return undefined;
  const address =
    element.getAttribute("href")?.replace(/^(#|javascript:.*)$/, "") || element.getAttribute("aria-controls");
  const badge = [...element.querySelectorAll("*")].find(({ textContent }) => /^\s*\d{1,4}\+?\s*$/.test(textContent));
  const words = address
    ? caption.replace(/[\d.,+()]+/g, "")
    : caption.replace(/\(\d+\+?\)/, "").replace(badge?.textContent.trim() ?? "", "");
  return `${address ?? ""} ${words.replaceAll(" ", "")}`;
}

export function ancestor(element: Element, up: number): Element | null {
  let one: Element | null = element;
  for (let step = 0; one && step < up; step++) one = parentOf(one);
  return one;
}

const rawTextOf = (row: Element): string =>
  partsOfRow(row)
    .map(({ textContent }) => textContent)
    .join()
    .slice(0, LONGEST_ROW);

function textsIn(roots: Element[], most: number, skipped = CHANGEABLE): string[] {
  const texts: string[] = [];
  for (const root of roots)
    for (const node of descendants(root, (one) => !one.matches(skipped))) {
      const text = node instanceof Text && oneRun(node.data);
      if (text && WORDS.test(text) && texts.push(text) >= most) return texts;
    }
  return texts;
}

const subjectTexts = (box: Element): string[] =>
  textsIn([box], 12, `${CHANGEABLE},label,[class*=status i],[class*=error i],[class*=hint i]`).map(withoutCounts);

function subjectOf(element: Element, caption: string): Identity["subject"] {
  if (
    !element.matches(
      "button,[role=button],[type=submit],[type=button],[role=menuitem],a[href='#'],a:not([href]),[onclick]",
    )
  )
    return undefined;
  let box = parentOf(element);
  for (let up = 1; box && up <= 4; up++, box = parentOf(box)) {
    if (box.matches("body,main,nav,header,[role=toolbar],[role=menu]") || box.clientHeight > SUBJECT_HEIGHT) break;
    const texts = subjectTexts(box);
    if (texts.some((text) => LETTERS.test(text) && !caption.includes(text))) return { up, texts };
  }
  return undefined;
}

/** Works out identities, sharing what the rows of a list have in common. It must not outlive a change to the page. */
export class Identifier {
  private readonly textsOf = memoised((record) => textsIn(partsOfRow(record), record.matches(DIALOGS) ? 2 : 12));
  private readonly captionOf = memoised(captionOf);
  private readonly peersOf = memoised((element) => peersOf(element, 6));
  private readonly rowOf = memoised((record) => this.describe(record));

  of(element: Element): Identity {
    const kind = `${element.localName} ${element.getAttribute("role") ?? element.getAttribute("type") ?? ""}`;
    const caption = this.captionOf(element);
    const itself = isRecord(element);
    let found: Row | undefined;
    let record = itself ? element : parentOf(element);
    for (let up = itself ? 0 : 1; record && record !== document.body && up <= 12; up++, record = parentOf(record)) {
      const likelihood = up ? this.likelihood(record, element, caption) : "sure";
      const row = likelihood && (likelihood === "sure" || !found) ? this.rowOf(record) : undefined;
      if (!row?.texts.some((text) => !caption.includes(text))) continue;
      const ofKind = record.getElementsByTagName(element.localName);
      const place = `${Array.prototype.indexOf.call(ofKind, element)}/${ofKind.length}`;
      found = { ...row, up, place, doubtful: likelihood !== "sure" };
      if (!found.doubtful) break;
    }
    const alone = !found || found.doubtful || !found.near.size;
    return {
      kind,
      caption,
      opens: openerOf(element, caption),
      row: found,
      href: (alone && element.getAttribute("href")) || undefined,
      subject: alone ? subjectOf(element, caption) : undefined,
    };
  }

  /** Two like boxes may be only a layout, unless the other one has this control too. */
  private likelihood(record: Element, element: Element, caption: string): "sure" | "perhaps" | undefined {
    if (record.matches(DIALOGS)) return "sure";
    if (isCell(record) || record.clientHeight > innerHeight) return undefined;
    if (isMarkedRow(record)) return "sure";
    const others = this.peersOf(record).flatMap((peer) => {
      const same = peer.getElementsByTagName(element.localName);
      return same[30] ? [] : [...same];
    });
    // That a pane or an editor's box has no caption makes it like nothing else.
    const telling = caption !== "" || element.clientHeight <= 160;
    if (telling && others.some((one) => this.captionOf(one) === caption)) return "sure";
    return others.length ? "perhaps" : undefined;
  }

  private describe(record: Element): Omit<Row, "up" | "place" | "doubtful"> {
    const texts = this.textsOf(record);
    const near = new Set(this.peersOf(record).flatMap(this.textsOf));
    const own = texts.filter((text) => !near.has(text));
    const worded = own.filter((text) => LETTERS.test(text));
    const first = worded.find((text) => !tellsTime(text)) ?? worded[0];
    const bare = first && withoutCounts(first);
    const counts = bare !== first && ![...near].some((text) => withoutCounts(text) === bare);
    return { raw: rawTextOf(record), texts, own, near, lead: counts ? bare : first };
  }
}

function memoised<T>(compute: (element: Element) => T): (element: Element) => T {
  const known = new Map<Element, T>();
  return (element) => {
    if (!known.has(element)) known.set(element, compute(element));
    return known.get(element) as T;
  };
}

/** Whether nothing that an identity was made from has changed. */
export function isUntouched(element: Element, { caption, href, row, subject }: Identity): boolean {
  if (href && href !== element.getAttribute("href")) return false;
  const [record, box] = [row && ancestor(element, row.up), subject && ancestor(element, subject.up)];
  if (subject && (!box || subjectTexts(box).join() !== subject.texts.join())) return false;
  return captionOf(element) === caption && (!row || (record ? rawTextOf(record) === row.raw : false));
}

/** Whether a text is another one after these seconds, as "5 minutes ago" becomes "6 minutes ago". */
const hasAged = (text: string, now: string[], seconds: number): boolean =>
  tellsTime(text) && now.some((other) => onlyTicked(text, other, seconds));

/** Whether two rows are about the same thing. A status, a count or an age in a row may change, but not what heads it. */
export function sameRow(was: Row | undefined, now: Row | undefined, seconds: number): boolean {
  if (!was || !now || (was.doubtful && now.doubtful)) return true;
  // Where rows differ only by their times, one that has aged cannot be told from its neighbour.
  const isTold = (text: string) =>
    ![...was.near, ...now.near].some((other) => withoutTimes(other) === withoutTimes(text));
  const lost = was.texts.filter(
    (text) => !now.texts.includes(text) && !(hasAged(text, now.texts, seconds) && isTold(text)),
  );
  if (!lost.length) return true;
  if (!was.lead || (was.lead !== now.lead && !now.own.includes(was.lead))) return false;
  // A row that is headed by its position keeps that heading when its content moves on to a neighbour.
  const moved = lost.filter((text) => was.own.includes(text) && now.near.has(text));
  const arrived = now.own.filter((text) => was.near.has(text));
  return !(moved.length > 1 || (moved.length && arrived.length)) && lost.length <= Math.max(2, was.texts.length / 2);
}

/**
 * Whether other words have taken the place of some that a button stood among, or a link leads elsewhere. Words that only
 * came or went are no sign.
 */
export function hasNewSubject(before: Identity, after: Identity, seconds: number): boolean {
  const [{ subject: was }, { subject: now }] = [before, after];
  const pathOf = ({ href }: Identity) => href?.replace(/([?&])(_?wp)?(nonce|token|csrf|_|t)=[^&]*/gi, "$1");
  if (before.href && after.href && pathOf(before) !== pathOf(after)) return true;
  if (!was || !now || was.up !== now.up) return false;
  const lost = was.texts.filter((text) => !now.texts.includes(text) && !hasAged(text, now.texts, seconds));
  return lost.length > 0 && now.texts.some((text) => !was.texts.includes(text));
}
