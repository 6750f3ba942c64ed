import {
  captionOf,
  contentsOf,
  type Identity,
  openerOf,
  rowWords,
  textsIn,
  withoutCounts,
} from "../../view/identity.ts";
import { isControl, nodesIn, type PageNode, takesValue } from "../../view/node.ts";
import { LETTERS } from "../../view/words.ts";
import { Collector } from "../collect/collector.ts";
import { screenBox } from "../dom/geometry.ts";
import { ancestor, parentOf } from "../dom/tree.ts";
import { partsOfRow } from "../facts/grid.ts";
import { levelOf } from "../facts/layout.ts";
import { nameOf } from "../facts/name.ts";
import { DIALOGS, peersOf, recordsAround, stampOf } from "../facts/record.ts";
import { ALERTS, controlRole, FIELDS } from "../facts/role.ts";
import { reachable } from "../facts/sight.ts";

/** An identity, and a stamp of the markup that it was read from. None of it leaves the page. */
export interface Stamped extends Identity {
  stamps: { own: string; row?: string; subject?: string };
}

const CHARACTERS_READ = 800;
const TEXTS = 12;
const NEIGHBOURS = 6;
/** A box that is taller is a part of the page, whose words are about many things. */
const SUBJECT_HEIGHT = 320;
const MESSAGES = `output,${ALERTS}`;
const REMARKS = `${MESSAGES},label,[class*=status i],[class*=error i],[class*=hint i]`;

/** A field is named by other elements. So is a checkbox, but words that merely stand near one are no part of its identity. */
export function ownStamp(element: Element): string {
  const isBareBox =
    element.matches("[type=checkbox],[type=radio]") &&
    !element.matches("[aria-labelledby]") &&
    !(element as HTMLInputElement).labels?.length;
  return element.matches(`${FIELDS},[role=combobox],[role=listbox]`) && !isBareBox ? nameOf(element) : stampOf(element);
}

const textStamp = (box: Element | null): string =>
  (box ? partsOfRow(box) : [])
    .map(({ textContent }) => textContent)
    .join("")
    .slice(0, 2000);

/** Whether nothing that an identity was read from has changed, so that it need not be read again. */
export const isUntouched = (element: Element, { stamps, href, row, subject }: Stamped): boolean =>
  (!href || href === element.getAttribute("href")) &&
  !row?.key &&
  (!row || stamps.row === textStamp(ancestor(element, row.up))) &&
  (!subject || stamps.subject === textStamp(ancestor(element, subject.up))) &&
  stamps.own === ownStamp(element);

const edits = new WeakMap<Element, number>();
for (const type of ["input", "change"])
  addEventListener(
    type,
    (event) => {
      for (const one of event.composedPath()) if (one instanceof Element) edits.set(one, (edits.get(one) ?? 0) + 1);
    },
    true,
  );

function memoised<T>(compute: (element: Element) => T): (element: Element) => T {
  const known = new Map<Element, T>();
  return (element) => {
    if (!known.has(element)) known.set(element, compute(element));
    return known.get(element) as T;
  };
}

/** The text of a node's element, as far as the node has it. What is in a plain button or a field counts as had. */
function textHad(node: PageNode): string {
  const { role, name, children } = node;
  const element = node.source as Element;
  if (role === "text") return name;
  const isClosed =
    takesValue(node) || (role === "button" && element.ariaExpanded === null) || !element.firstElementChild;
  return isControl(node) && !children.length && isClosed ? element.textContent : children.map(textHad).join("");
}

/** Reads identities from a reading's tree. It must not outlive a change to the page. */
export class Identifier {
  private collector?: Collector;
  private readonly textsOf = memoised((record) => this.texts(record, record.matches(DIALOGS) ? 2 : TEXTS, MESSAGES));
  private readonly subjectIn = memoised((box) => this.texts(box, TEXTS, REMARKS).map(withoutCounts));
  private readonly rowOf = memoised((record) =>
    rowWords(this.textsOf(record), new Set(peersOf(record, NEIGHBOURS).flatMap(this.textsOf))),
  );
  private readonly contentsOf = memoised((record) => [this.nodeOf(record) ?? []].flat().flatMap(contentsOf));
  private readonly keyOf = memoised((record) => {
    const { own } = rowWords(this.contentsOf(record), new Set(peersOf(record, NEIGHBOURS).flatMap(this.contentsOf)));
    return own.find((text) => LETTERS.test(text)) ?? own[0];
  });
  private readonly stampOf = memoised(stampOf);
  private readonly textStamp = memoised(textStamp);
  private nodes?: Map<object | undefined, PageNode>;

  constructor(private readonly tree?: PageNode) {}

  /** A reading may have only the part of a row that is on screen. Such a row is collected whole, as it is for a table. */
  private readonly nodeOf = memoised((element): PageNode | undefined => {
    this.nodes ??= new Map((this.tree ? nodesIn(this.tree) : []).reverse().map((node) => [node.source, node]));
    const [read, text] = [this.nodes.get(element), this.textStamp(element).replace(/\s/g, "")];
    const isNamedByLooks = read && /^(click|dragg)able$/.test(read.role) && read.nameSource !== "content";
    if (read && !isNamedByLooks && text.length <= CHARACTERS_READ && textHad(read).replace(/\s/g, "") === text)
      return read;
    this.collector ??= new Collector("rows", [], {
      screen: screenBox(),
      window: reachable(),
      limit: CHARACTERS_READ,
      unfaded: true,
    });
    return this.collector.begin(partsOfRow(element)).tree().children[0];
  });

  of(element: Element): Stamped {
    const own = ownStamp(element);
    // A row, a pane or an editor's box holds other things, and is itself whatever they say.
    const tree = own ? this.nodeOf(element) : undefined;
    const node = tree && (nodesIn(tree).find((one) => one.source === element && isControl(one)) ?? tree);
    const label = node?.nameSource && controlRole(element) ? "" : (element.ariaLabel ?? "");
    const caption =
      label || (node ? captionOf(node) : own) || (element.getAttribute("name") ?? element.getAttribute("title") ?? "");
    const [row, href] = [this.rowAround(element, caption), element.getAttribute("href") || undefined];
    const alone = !row || row.doubtful || !row.near.size;
    const isButton =
      /^(button|menuitem)$/.test(node?.role ?? "") || element.matches("a[href='#'],a:not([href]),[onclick]");
    const subject = alone && isButton ? this.subjectOf(element, caption) : undefined;
    const address = (node?.href && href) ?? element.getAttribute("aria-controls") ?? undefined;
    return {
      tag: element.localName,
      role: controlRole(element) ?? (levelOf(element) ? "heading" : "generic"),
      caption,
      opens: node && openerOf(node, caption, address),
      row,
      href: alone ? href : undefined,
      subject,
      stamps: {
        own,
        row: row && textStamp(ancestor(element, row.up)),
        subject: subject && textStamp(ancestor(element, subject.up)),
      },
    };
  }

  private texts(box: Element, most: number, passing: string): string[] {
    const tree = this.nodeOf(box);
    const isPassing = ({ source }: PageNode) => source !== box && (source as Element).matches(passing);
    return tree ? textsIn(tree, most, isPassing) : [];
  }

  private rowAround(element: Element, caption: string): Identity["row"] {
    let found: Identity["row"];
    for (const { record, up, doubtful, repeats } of recordsAround(element, NEIGHBOURS, this.stampOf)) {
      if (doubtful && found) continue;
      const hasWords = this.textsOf(record).some((text) => !caption.includes(text));
      const key =
        (!hasWords || !this.rowOf(record).lead) && !element.matches(FIELDS) && repeats()
          ? this.keyOf(record)
          : undefined;
      if (!hasWords && (!key || key === caption)) continue;
      const ofKind = record.getElementsByTagName(element.localName);
      const place = `${Array.prototype.indexOf.call(ofKind, element)}/${ofKind.length}`;
      found = {
        ...this.rowOf(record),
        up,
        place,
        doubtful,
        key,
        contents: this.contentsOf(record),
        edits: edits.get(record) ?? 0,
      };
      if (!doubtful) break;
    }
    return found;
  }

  private subjectOf(element: Element, caption: string): Identity["subject"] {
    for (let [box, up] = [parentOf(element), 1]; box && up <= 4; up++, box = parentOf(box)) {
      if (box.matches("body,main,nav,header,[role=toolbar],[role=menu]") || box.clientHeight > SUBJECT_HEIGHT) break;
      const texts = this.subjectIn(box);
      if (texts.some((text) => LETTERS.test(text) && !caption.includes(text))) return { up, texts };
    }
    return undefined;
  }
}
