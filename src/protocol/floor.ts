// The floor is the owner's rules as a list that can be enforced with nobody to ask: by Chrome, or inside a frame.

/** A `page` is a tab's own navigation. A socket counts as a `write`. */
export type RequestKind = "page" | "read" | "write";

/** An address must meet both. Without either, every address does. */
export interface Region {
  /** Each also covers its subdomains. */
  domains?: string[];
  regex?: string;
}

export interface FloorRule extends Region {
  /** Of the rules that cover an address, the highest decides. */
  priority: number;
  stops: RequestKind[];
}

export function floorStops(floor: FloorRule[], kind: RequestKind, { href, hostname }: URL): boolean {
  const host = `.${hostname.replace(/\.$/, "")}`;
  const covers = ({ domains, regex }: Region) =>
    (!domains || domains.some((domain) => host.endsWith(`.${domain}`))) && (!regex || new RegExp(regex).test(href));
  const covering = floor.filter(covers);
  const highest = Math.max(...covering.map(({ priority }) => priority));
  return covering.some(({ priority, stops }) => priority === highest && stops.includes(kind));
}
