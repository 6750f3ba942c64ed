import { BridgeError } from "../../errors.ts";
import { parseTarget } from "../../protocol/target.ts";
import type { CallContext, Target } from "../calls/call-context.ts";
import { search } from "../calls/resolve-target.ts";
import type { Doc } from "../tabs/document.ts";
import { withRefs } from "../view/refs.ts";

/** Finds what turns the page, on each page anew. */
export class Pager {
  /** Whether any page has had it. */
  seen = false;
  /** Where nothing has matched: the nearest names. */
  near: string[] = [];
  /** What was last pressed could be pressed again, but now says something else. */
  renamed = false;
  private name: string;
  private exact = false;
  /** What was given as a ref or last found, which tells two equal pagers apart for as long as it lasts. */
  private last?: Target;
  /** A link may be named after the page that it leads to, and is then known by its markup. */
  private template?: string;
  private readonly visited = new Set<string | undefined>();

  constructor(private readonly typed: string) {
    this.name = typed;
  }

  /** Undefined on the last page. */
  async find(call: CallContext, listDoc: Doc): Promise<Target | undefined> {
    if (!this.last && typeof parseTarget(this.typed) === "number") {
      const { doc, id } = (this.last = await call.resolve(this.typed));
      this.name = (await call.ask(doc.call("vouch", id, doc.toldAt.get(id)))).name ?? this.typed;
      this.exact = true;
    }
    const { last, template } = this;
    const named = await this.named(call);
    const isLast = ({ doc, id }: Target) => doc === last?.doc && id === last.id;
    const candidates = last && (named.some(isLast) || !(named.length || this.seen)) ? [last] : named;
    this.seen ||= candidates.length > 0;
    this.visited.add(call.tab.url);
    // The name that led here may now be that of the link back.
    const leadsBack = (link: { address?: string; template?: string }) =>
      template && link.template !== template && link.address && this.visited.has(link.address);
    let usable = (await this.usable(call, candidates)).filter((one) => !leadsBack(one));
    if (!usable.length && template) {
      const links = (await call.ask(listDoc.call("linksLike", template))).map((id) => ({ doc: listDoc, id }));
      usable = (await this.usable(call, links)).filter((one) => one.template && !this.visited.has(one.address));
    }
    // A list often has the same link above it and below it.
    if (new Set(usable.map(({ address }, at) => address ?? at)).size > 1)
      throw new BridgeError(
        "ambiguous",
        `${usable.length} elements match next.`,
        "Give the ref of the one that turns this list.",
      );
    const [next] = usable;
    if (next) [this.last, this.template] = [next.target, next.template];
    const remains = !next && !candidates.length && last?.doc === listDoc ? await this.usable(call, [last]) : [];
    this.renamed = remains.length > 0;
    return next?.target;
  }

  private async usable(call: CallContext, targets: Target[]) {
    const facts = await call.ask(Promise.all(targets.map(({ doc, id }) => doc.call("pager", id))));
    return targets.flatMap((target, at) => (facts[at] ? { target, ...facts[at] } : []));
  }

  private async named(call: CallContext): Promise<Target[]> {
    const query = parseTarget(this.name);
    if (typeof query === "number") return [];
    const { best, near } = await search(call, { ...query, turnsPage: true });
    this.near = best.length || this.seen ? [] : near.map(({ doc, text }) => withRefs(call.tab, doc, text.trim()));
    const partial = best[0]?.fit?.partial;
    if (partial && this.exact) return [];
    this.exact ||= best.length > 0 && !partial;
    return best.map(({ doc, id }) => ({ doc, id }));
  }
}
