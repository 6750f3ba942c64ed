import { withoutTimes } from "../../protocol/clock.ts";
import { descendants, parentOf } from "../dom/tree.ts";
import { isMarkedRow, peersOf } from "../facts/record.ts";

/** The record that an element belongs to: a row, a card or a dialog. */
interface Row {
  /** How many parents above the element it is. */
  up: number;
  /** Its whole text, to see at a glance that nothing has changed. */
  raw: string;
  texts: string[];
  /** Those of its texts that no row near it has. */
  own: string[];
  /** The first of those with letters in it. Its numbers are left out where it is unique without them. */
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
  label: string;
  row?: Row;
}

const DIALOGS = "dialog,[role=dialog],[role=alertdialog]";
const FIELDS =
  "input:not([type=button],[type=submit],[type=reset]),select,textarea,[contenteditable],[role=textbox],[role=combobox],[role=listbox],[role=slider]";
/** What these say is a state of the row, and not what the row is about. */
const CHANGEABLE =
  "button,[role=button],[role=switch],select,textarea,[contenteditable],script,style,time,relative-time";
const LONGEST_LABEL = 200;
const LONGEST_ROW = 2000;

export const withoutNumbers = (text: string): string => text.replace(/\d[\d.,]*/g, "#");

export function labelOf(element: Element): string {
  const given = element.getAttribute("aria-label");
  if (given) return withoutTimes(given);
  if (element.matches(FIELDS)) {
    const label = (element as HTMLInputElement).labels?.[0];
    const words = label && !label.querySelector("select,textarea") ? label.textContent.trim() : "";
    return words || (element.getAttribute("name") ?? element.getAttribute("placeholder") ?? "");
  }
  // A pane, a drop area or an editor's box holds other things, and is itself whatever they say.
  if (element.childElementCount > 8 || element.clientHeight > 160) return "";
  const text = element.textContent.replace(/\s+/g, " ").trim().slice(0, LONGEST_LABEL);
  return (
    withoutTimes(text) ||
    ([element.localName === "input" ? "value" : "title", "title", "value", "alt", "href"]
      .map((name) => element.getAttribute(name))
      .find(Boolean) ??
      "")
  );
}

export function ancestor(element: Element, up: number): Element | null {
  let one: Element | null = element;
  for (let step = 0; one && step < up; step++) one = parentOf(one);
  return one;
}

/** Works out identities, sharing what the rows of a list have in common. It must not outlive a change to the page. */
export class Identifier {
  private readonly texts = new Map<Element, string[]>();
  private readonly labels = new Map<Element, string>();
  private readonly peers = new Map<Element, Element[]>();
  private readonly rows = new Map<Element, Omit<Row, "up" | "place" | "doubtful">>();

  of(element: Element): Identity {
    const kind = `${element.localName} ${element.getAttribute("role") ?? element.getAttribute("type") ?? ""}`;
    const label = this.labelOf(element);
    let found: Row | undefined;
    let record = parentOf(element);
    for (let up = 1; record && record !== document.body && up <= 12; up++, record = parentOf(record)) {
      const likelihood = this.isRecord(record, element, label);
      const row = likelihood && (likelihood === "sure" || !found) ? this.rowOf(record) : undefined;
      if (!row?.texts.some((text) => text !== label)) continue;
      const ofKind = record.getElementsByTagName(element.localName);
      const place = `${Array.prototype.indexOf.call(ofKind, element)}/${ofKind.length}`;
      found = { ...row, up, place, doubtful: likelihood !== "sure" };
      if (!found.doubtful) break;
    }
    return { kind, label, row: found };
  }

  private peersOf(element: Element): Element[] {
    const peers = this.peers.get(element) ?? peersOf(element, 6);
    this.peers.set(element, peers);
    return peers;
  }

  /** Two like boxes may be only a layout, unless the other one has this control too. */
  private isRecord(record: Element, element: Element, label: string): "sure" | "perhaps" | undefined {
    if (record.matches(DIALOGS)) return "sure";
    if (record.matches("td,th,[role$=cell]") || record.clientHeight > innerHeight) return undefined;
    if (isMarkedRow(record)) return "sure";
    const others = this.peersOf(record).flatMap((peer) => {
      const same = peer.getElementsByTagName(element.localName);
      return same[30] ? [] : [...same];
    });
    // That a pane or an editor's box has no label makes it like nothing else.
    const telling = label !== "" || element.clientHeight <= 160;
    return telling && others.some((one) => this.labelOf(one) === label)
      ? "sure"
      : others.length
        ? "perhaps"
        : undefined;
  }

  private labelOf(element: Element): string {
    const label = this.labels.get(element) ?? labelOf(element);
    this.labels.set(element, label);
    return label;
  }

  private textsOf(record: Element): string[] {
    let texts = this.texts.get(record);
    if (texts) return texts;
    texts = [];
    const most = record.matches(DIALOGS) ? 2 : 12;
    for (const node of descendants(record, (one) => !one.matches(CHANGEABLE))) {
      const text = node instanceof Text && withoutTimes(node.data.replace(/\s+/g, " ").trim().slice(0, LONGEST_LABEL));
      if (text && /[\p{L}\p{N}]/u.test(text) && texts.push(text) >= most) break;
    }
    this.texts.set(record, texts);
    return texts;
  }

  private rowOf(record: Element): Omit<Row, "up" | "place" | "doubtful"> {
    const known = this.rows.get(record);
    if (known) return known;
    const texts = this.textsOf(record);
    const near = new Set(this.peersOf(record).flatMap((peer) => this.textsOf(peer)));
    const own = texts.filter((text) => !near.has(text));
    const first = own.find((text) => /\p{L}/u.test(text));
    const bare = first && withoutNumbers(first);
    // Without neighbours there is no telling a count from an invoice's number.
    const counts = near.size > 0 && bare !== first && ![...near].some((text) => withoutNumbers(text) === bare);
    const row = { raw: record.textContent.slice(0, LONGEST_ROW), texts, own, near, lead: counts ? bare : first };
    this.rows.set(record, row);
    return row;
  }
}

/** Whether nothing that an identity was made from has changed. */
export function isUntouched(element: Element, { label, row }: Identity): boolean {
  return (
    labelOf(element) === label && (!row || ancestor(element, row.up)?.textContent.slice(0, LONGEST_ROW) === row.raw)
  );
}

/** Whether two rows are about the same thing. A status or a count in a row may change, but not what heads it. */
export function sameRow(was?: Row, now?: Row): boolean {
  if (!was || !now || (was.doubtful && now.doubtful)) return true;
  const lost = was.texts.filter((text) => !now.texts.includes(text));
  if (!lost.length) return true;
  if (!was.lead || was.lead !== now.lead) return false;
  // A row that is headed by its position keeps that heading when its content moves on to a neighbour.
  const moved = lost.filter((text) => was.own.includes(text) && now.near.has(text));
  const arrived = now.own.filter((text) => was.near.has(text));
  return !(moved.length > 1 || (moved.length && arrived.length)) && lost.length <= Math.max(2, was.texts.length / 2);
}
