// Word and Excel files are ZIP archives of XML parts (ECMA-376, part 2).
import { posix } from "node:path";
import type { Readable } from "node:stream";
import { promisify } from "node:util";
import { SaxesParser } from "saxes";
import yauzl from "yauzl";

/** An element. Names have no prefixes, since each program picks its own. */
export interface Xml {
  name: string;
  attributes: Record<string, string | undefined>;
  children: Xml[];
  text: string;
}

export const child = (parent: Xml | undefined, name: string): Xml | undefined =>
  parent?.children.find((one) => one.name === name);
export const children = (parent: Xml | undefined, name: string): Xml[] =>
  parent?.children.filter((one) => one.name === name) ?? [];
export const valueIn = (parent: Xml | undefined, name: string): string | undefined =>
  child(parent, name)?.attributes.val;
export const isTrue = (value?: string): boolean => value === "1" || value === "true" || value === "on";

const local = (name: string): string => name.slice(name.indexOf(":") + 1);

function unprefixed(attributes: Record<string, string>): Xml["attributes"] {
  for (const name in attributes) if (name.includes(":")) attributes[local(name)] = attributes[name] as string;
  return attributes;
}

export interface Relation {
  id: string;
  /** The last word of its type, such as `styles`. */
  type: string;
  part: string;
}

export class OfficeFile {
  private constructor(
    private readonly zip: yauzl.ZipFile,
    private readonly entries: Map<string, yauzl.Entry>,
  ) {}

  static async open(bytes: Buffer): Promise<OfficeFile> {
    const zip = await promisify<Buffer, yauzl.Options, yauzl.ZipFile>(yauzl.fromBuffer)(bytes, {
      validateEntrySizes: false,
    });
    const entries = new Map<string, yauzl.Entry>();
    zip.on("entry", (entry: yauzl.Entry) => entries.set(entry.fileName.toLowerCase(), entry));
    await new Promise((resolve, reject) => zip.on("end", resolve).on("error", reject));
    return new OfficeFile(zip, entries);
  }

  has(part = ""): boolean {
    return this.entries.has(part.toLowerCase());
  }

  /** A part's elements of these names, or its root, as it is unpacked. A sheet can be far larger than memory. */
  async *elements(part: string, names?: string[]): AsyncGenerator<Xml[], void> {
    const entry = this.entries.get(part.toLowerCase());
    if (!entry) throw new Error("A part is missing.");
    const parser = new SaxesParser({ position: false });
    const [open, whole]: [Xml[], Xml[]] = [[], []];
    const addText = (text: string) => {
      const element = open.at(-1);
      if (element) element.text += text;
    };
    parser.on("opentag", (tag) => {
      const name = local(tag.name);
      if (!open.length && names && !names.includes(name)) return;
      const element = {
        name,
        attributes: unprefixed(tag.attributes as Record<string, string>),
        children: [],
        text: "",
      };
      open.at(-1)?.children.push(element);
      open.push(element);
    });
    parser.on("closetag", () => {
      const element = open.pop();
      if (element && !open.length) whole.push(element);
    });
    parser.on("text", addText);
    parser.on("cdata", addText);
    const stream = await promisify<yauzl.Entry, Readable>(this.zip.openReadStream.bind(this.zip))(entry);
    let decoder: TextDecoder | undefined;
    for await (const chunk of stream) {
      decoder ??= new TextDecoder({ 255: "utf-16le", 254: "utf-16be" }[chunk[0] as number] ?? "utf-8");
      parser.write(decoder.decode(chunk, { stream: true }));
      yield whole.splice(0);
    }
    parser.close();
  }

  /** A whole part, where the file has it. */
  async root(part?: string): Promise<Xml | undefined> {
    let root: Xml | undefined;
    if (part && this.has(part)) for await (const [found] of this.elements(part)) root ??= found;
    return root;
  }

  /** The parts that a part refers to. The empty name stands for the file itself. */
  async relations(from: string): Promise<Relation[]> {
    const folder = posix.dirname(from);
    const list = await this.root(posix.join(folder, "_rels", `${posix.basename(from)}.rels`));
    return children(list, "Relationship").map(({ attributes: { Id = "", Type = "", Target = "" } }) => ({
      id: Id,
      type: posix.basename(Type),
      part: posix.resolve("/", folder, Target.replaceAll("\\", "/")).slice(1),
    }));
  }

  /** The workbook or the document itself, with the parts that it refers to. */
  async main(usual: string): Promise<{ root: Xml; related: Relation[]; partOf(type: string): string | undefined }> {
    const part = (await this.relations("")).find(({ type }) => type === "officeDocument")?.part ?? usual;
    const [root, related] = [await this.root(part), await this.relations(part)];
    if (!root) throw new Error("The main part is missing.");
    const partOf = (type: string) =>
      related.find((one) => one.type === type)?.part ?? posix.join(posix.dirname(part), `${type}.xml`);
    return { root, related, partOf };
  }
}
