import { SharedValue } from "./shared-value.ts";

// The view and its filters are in the address, so that Reload and Back keep them.

const current = () => {
  const [, name = "", query = ""] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { name: name || "live", query };
};

export const address = new SharedValue(current());
/** The filters that each view had last. */
const queries = new Map([[address.value.name, address.value.query]]);

export function followAddress(): void {
  address.set(current());
  queries.set(address.value.name, address.value.query);
}

const hashOf = (name: string, query?: string): string => `#${name}${query ? `?${query}` : ""}`;

export function openView(name: string): void {
  location.hash = hashOf(name, queries.get(name));
}

/** Changes the view's filters, and adds no step to the history. */
export function setFilters(filters: Record<string, string>): void {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value));
  history.replaceState(null, "", hashOf(address.value.name, String(query)));
  followAddress();
}
