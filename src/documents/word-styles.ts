import { child, children, isTrue, valueIn, type Xml } from "./office.ts";

/** A document's styles. A property comes from the element itself, or else from the nearest style that sets it. */
export class Styles {
  private readonly byId: Map<string | undefined, Xml>;
  private readonly usual?: string;

  constructor(part?: Xml) {
    const all = children(part, "style");
    this.byId = new Map(all.map((style) => [style.attributes.styleId, style]));
    this.usual = all.find(
      ({ attributes }) => attributes.type === "paragraph" && isTrue(attributes.default),
    )?.attributes.styleId;
  }

  /** A style, and then those that it is based on. */
  chain(id?: string): Xml[] {
    const chain: Xml[] = [];
    for (let style = id && this.byId.get(id); style && !chain.includes(style); ) {
      chain.push(style);
      style = this.byId.get(valueIn(style, "basedOn") ?? "");
    }
    return chain;
  }

  ofParagraph(paragraph: Xml): Xml[] {
    return this.chain(valueIn(child(paragraph, "pPr"), "pStyle") ?? this.usual);
  }

  /** What a run's properties are looked up in, nearest first. */
  ofRun(run: Xml | undefined, paragraphStyles: Xml[]): Array<Xml | undefined> {
    const own = child(run, "rPr");
    return [own, ...[...this.chain(valueIn(own, "rStyle")), ...paragraphStyles].map((style) => child(style, "rPr"))];
  }
}

export const property = (sources: Array<Xml | undefined>, name: string): Xml | undefined =>
  sources.map((source) => child(source, name)).find(Boolean);

/** A switch is on where it is there, unless its value says otherwise. */
export const isOn = (element?: Xml): boolean => element !== undefined && isTrue(element.attributes.val ?? "1");
