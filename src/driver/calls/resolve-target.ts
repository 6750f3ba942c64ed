import { BridgeError, codeOf, ignore } from "../../errors.ts";
import type { Report } from "../../protocol/driver.ts";
import { type Purpose, parseTarget, type TargetQuery } from "../../protocol/target.ts";
import { oneLine } from "../../text.ts";
import type { Doc } from "../tabs/document.ts";
import { type FrameLine, readPatiently } from "../view/reading.ts";
import { withRefs } from "../view/refs.ts";
import { EXPECTED_MS, INCIDENTAL_MS, MOMENT_MS } from "../wait/durations.ts";
import { lookFor } from "../wait/steps.ts";
import type { Waiter } from "../wait/waiter.ts";
import { findRow } from "./scope.ts";

const EQUALS_SHOWN = 12;

export interface Target {
  doc: Doc;
  id: number;
  /** Fails if the element is no longer what the agent saw. */
  vouched?: Promise<void>;
}

/** What resolving needs of a call. */
interface Resolving extends Waiter {
  readonly page: string[];
  readonly resolved: Target[];
  readonly facts: Pick<Report, "targets" | "record">;
}

function purposeOf(tool: string): Purpose {
  if (/type|fill_form|select_option/.test(tool)) return "fill";
  if (tool === "browser_drag") return "drag";
  return /get_text|extract|screenshot|scroll/.test(tool) ? "read" : "press";
}

async function byRef(call: Resolving, ref: number): Promise<Target> {
  await call.top();
  for (const doc of call.tab.frames.docs()) {
    const id = doc.elements.get(ref);
    if (id === undefined) continue;
    call.tab.checkVisitable(doc.frame);
    return { doc, id };
  }
  throw new BridgeError("stale-ref", `e${ref} is not on this tab's current page.`, "Use a ref from the current view.");
}

/** The best matches in all frames that the agent may read, or where there is none, the nearest names. */
export async function search(
  call: Resolving,
  query: TargetQuery,
  scope?: Target,
): Promise<{ best: FrameLine[]; near: FrameLine[] }> {
  const purpose = purposeOf(call.request.tool);
  const target = { ...query, purpose: query.turnsPage ? "press" : purpose, ...(scope && { within: undefined }) };
  const request = { mode: "target", target, root: scope?.id } as const;
  const { lines } = await readPatiently(call, scope?.doc ?? (await call.top()), request);
  call.tab.checkVisitable();
  // Nobody would see a routine press something else whose name only begins alike.
  const exact = call.request.program?.routine && purpose !== "read";
  const rank = Math.min(...lines.flatMap(({ fit }) => (exact && fit?.partial ? [] : (fit?.rank ?? []))));
  const near = lines.toSorted((a, b) => (b.fit?.likeness ?? 0) - (a.fit?.likeness ?? 0)).slice(0, 5);
  return { best: lines.filter(({ fit }) => fit?.rank === rank), near };
}

/** Whether nothing better than these matches is worth waiting for. */
function isFinal({ request: { tool } }: Resolving, [first, second]: FrameLine[]): boolean {
  const { blocked, partial } = first?.fit ?? {};
  if (!first || (blocked === "disabled" && tool === "browser_click")) return false;
  return !(blocked === "covered" && purposeOf(tool) !== "read") && !partial && !second;
}

/** The row or the ref that a program has given for a target to lie in. */
async function scopeOf(call: Resolving, typed: string): Promise<Target | undefined> {
  const scope = call.request.program?.within?.[typed];
  if (typeof scope !== "number") return scope && findRow(call, scope);
  const target = await byRef(call, scope);
  await call.ask(target.doc.call("vouch", target.id, target.doc.toldAt.get(target.id)));
  return target;
}

/** Whether a target is on the page now. */
export async function isThere(call: Resolving, typed: string): Promise<boolean> {
  const query = parseTarget(typed);
  try {
    const scope = await scopeOf(call, typed);
    if (typeof query === "number") return Boolean(await resolveTarget(call, typed));
    return (scope && query.role === "row") || (await search(call, query, scope)).best.length > 0;
  } catch (error) {
    return /^(stale-ref|row-gone)$/.test(codeOf(error) ?? "") ? false : Promise.reject(error);
  }
}

/** A name is waited for while the page is busy. A routine expects its names, and waits on a page at rest too. */
async function byName(call: Resolving, query: TargetQuery, typed: string): Promise<Target> {
  const { program: { routine } = {}, step } = call.request;
  const itself = query.role === "row" && (await scopeOf(call, typed));
  if (itself) return itself;
  const began = performance.now();
  const look = async () => search(call, query, await scopeOf(call, typed));
  // A part of a name will do sooner than nothing, and a page that shows one has drawn.
  const enough = ({ best }: Awaited<ReturnType<typeof look>>) =>
    isFinal(call, best) || (best.length > 0 && !best[0]?.fit?.blocked && performance.now() > began + INCIDENTAL_MS);
  const atLeastUntil = began + (routine ? EXPECTED_MS : step ? MOMENT_MS / 2 : 0);
  const { seen, unanswered } = await lookFor(call, look, enough, { atLeastUntil });
  const { best, near } = seen;
  const [first] = best;
  call.checkWanted();
  if (first && best.length === 1) return { doc: first.doc, id: first.id };
  if (unanswered) throw unanswered;
  const shown = first ? best.slice(0, EQUALS_SHOWN) : near;
  call.page.push(...shown.map(({ doc, text }) => withRefs(call.tab, doc, text.trim())));
  if (first)
    throw new BridgeError(
      "ambiguous",
      `${best.length > EQUALS_SHOWN ? "Many" : best.length} elements match that target equally.`,
      'Give the ref of one, or add in "words of its row".',
    );
  throw new BridgeError(
    "not-found",
    `Nothing on the page matches that target.${near.length ? " The nearest names follow." : ""}`,
    'A target is a ref, or a name such as button "Save", and never a selector. Open its menu, or hover over its row, first.',
  );
}

/** A few words of the row that a target names. A program gives a row's whole text, which may end with the control's own. */
function recordIn(target: string): string | undefined {
  const query = parseTarget(target);
  if (typeof query === "number" || !query.within) return undefined;
  const own = ` ${query.name}`;
  return oneLine(query.within.endsWith(own) ? query.within.slice(0, -own.length) : query.within, 80);
}

/** Checks that a ref is still what the agent saw, and notes it by name in the call's facts, for a routine. */
async function vouch(call: Resolving, typed: string, { doc, id }: Target, isRef: boolean): Promise<void> {
  const acts = isRef && purposeOf(call.request.tool) !== "read";
  const { name, subject, secret } = await call.ask(doc.call("vouch", id, acts ? doc.toldAt.get(id) : undefined));
  call.facts.targets ??= { names: {}, secret: [] };
  if (isRef && name) call.facts.targets.names[typed] = name;
  call.facts.record ??= recordIn(name ?? "") ?? recordIn(typed) ?? (subject && oneLine(subject, 80));
  if (secret) call.facts.targets.secret.push(typed);
}

/** The element that a target stands for. `eagerly` returns before it is vouched for, so that aiming shares that round trip. */
export async function resolveTarget(call: Resolving, typed: string, eagerly = false): Promise<Target> {
  const parsed = parseTarget(typed);
  const isRef = typeof parsed === "number";
  if (!isRef && !parsed.role && !parsed.name)
    throw new BridgeError(
      "bad-arguments",
      "The target is empty.",
      'Give a ref such as e12, or a name such as button "Save".',
    );
  const target = await (isRef ? byRef(call, parsed) : byName(call, parsed, typed));
  call.resolved.push(target);
  const vouched = vouch(call, typed, target, isRef);
  if (!eagerly) await vouched;
  // Whoever aims at it waits for this, and gets the refusal.
  else vouched.catch(ignore);
  return { ...target, vouched };
}
