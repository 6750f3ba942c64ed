import { NOTICE_BINDING, type PageNotice, type PageState } from "../../protocol/page.ts";

/** The driver wraps this script in a function that takes these. */
declare const initial: PageState;

export const current = { state: initial, attached: true };

const binding: ((text: string) => void) | undefined = Reflect.get(globalThis, NOTICE_BINDING);
Reflect.deleteProperty(globalThis, NOTICE_BINDING);

export const notice = (kind: PageNotice): void => binding?.(kind);

/** Whether the agent has the tab, and not its owner. */
export const agentDrives = (): boolean => current.attached && !current.state.paused;

/** Wraps a built-in function. A proxy keeps its name, length and "native code". */
export function wrap<Owner extends object, Name extends keyof Owner>(
  owner: Owner,
  name: Name,
  // biome-ignore lint/suspicious/noExplicitAny: each wrapper states the types of the function that it wraps
  wrapper: (proceed: (...args: any[]) => any, self: any, args: any[]) => unknown,
): void {
  const { apply } = Reflect;
  owner[name] = new Proxy(owner[name] as () => unknown, {
    apply: (native, self, args) => wrapper((...given) => apply(native, self, given), self, args),
  }) as Owner[Name];
}

/** The blob behind each address that the page has made. */
export const blobs = new Map<string, Blob>();

export const later = globalThis.setTimeout.bind(globalThis);

/** Begins the name of a worker that stands in for a shared one. */
export const SHARED_MARK = "pikobot-shared:";

export const parseUrl = (address: string): URL | null =>
  URL.parse(address, globalThis.document?.baseURI ?? location.href);
