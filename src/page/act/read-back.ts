import { shorten } from "../../text.ts";
import { sameNumber } from "../../view/numbers.ts";
import { elementOf, findElement } from "../dom/ids.ts";
import { eventTarget, focused } from "../dom/tree.ts";
import { clean, learnSecrets, realValue } from "../facts/secrets.ts";
import { isVisible } from "../facts/sight.ts";
import { nextFrame } from "../isolated/quiet.ts";
import { isHiddenInput, surfaceOf } from "./editors.ts";
import { isTextControl, standIns } from "./fields.ts";

/** How many frames an editor gets to draw what it was given. */
const FRAMES = 30;

/** How what a field holds compares with what was typed. */
export type ReadBack =
  | { verdict: "same" | "unknown" | "unchanged" | "absent" | "added" | "emptied" | "joined" }
  | { verdict: "cut"; kept: number }
  | { verdict: "altered" | "other-number"; holds: string };

function contentOf(element: Element): string {
  if (isHiddenInput(element)) return (surfaceOf(element) as HTMLElement).innerText;
  if (element instanceof HTMLInputElement) return realValue(element);
  return element instanceof HTMLTextAreaElement ? element.value : (element as HTMLElement).innerText;
}

const before = new WeakMap<Element, string>();

/** Notes what a field holds before it is typed into. Returns whether that is anything. */
export function remember(id: number): boolean {
  const element = elementOf(id);
  before.set(element, contentOf(element));
  if (element instanceof HTMLInputElement) return contentOf(element) !== "" || element.validity.badInput;
  return (
    isHiddenInput(element) || element.querySelector("img") !== null || contentOf(element).replace(/^\n$/, "") !== ""
  );
}

const squeezed = (text: string): string => text.replace(/[\s\u200b\ufeff]+/g, "");
const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]+/gu, "").toLowerCase();
const linesOf = (text: string): string[] => text.split(/\r\n?|\n/).filter(squeezed);

/** A code editor draws only the lines around its caret, which is at the end of what was typed. */
function drawsPart(element: Element): boolean {
  return (
    isHiddenInput(element) ||
    (!isTextControl(element) &&
      /^(pre|break-spaces)/.test(getComputedStyle(element).whiteSpace) &&
      /mono/i.test(getComputedStyle(element).fontFamily))
  );
}

function compare(element: Element, typed: string, whole: boolean): ReadBack {
  const now = contentOf(element);
  const [held, wanted] = [squeezed(now), squeezed(typed)];
  if (drawsPart(element)) {
    const changed = now !== before.get(element);
    const earlier = squeezed(before.get(element) ?? "");
    if (whole && earlier && wanted && held === earlier + wanted) return { verdict: "added" };
    // A long line may be wrapped, and its parts be in any order in the document.
    const words = linesOf(typed)
      .slice(changed ? -1 : -8)
      .flatMap((line) => line.split(/\s+/).slice(-8));
    if (words.every((word) => held.includes(word.slice(-20))) && (changed || whole)) return { verdict: "same" };
    return { verdict: !held ? "unknown" : changed ? "absent" : "unchanged" };
  }
  if (whole ? held === wanted : held.includes(wanted) && (now !== before.get(element) || !wanted)) {
    const joined = !(element instanceof HTMLInputElement) && linesOf(now).length < linesOf(typed).length;
    if (joined) return { verdict: "joined" };
    const respaced = whole && isTextControl(element) && now !== typed.replace(/\r\n?/g, "\n");
    if (!respaced) return { verdict: "same" };
  }
  if (!held) return { verdict: "emptied" };
  const [has, given] = [lettersOf(now), lettersOf(typed)];
  const equal = whole && element instanceof HTMLInputElement ? sameNumber(now, typed) : undefined;
  if (whole && !equal && has && has.length < given.length && given.startsWith(has))
    return { verdict: "cut", kept: [...now].length };
  if (now === before.get(element) && !(whole && (equal ?? has === given))) return { verdict: "unchanged" };
  if (!whole && isTextControl(element) && now.length === element.maxLength)
    return { verdict: "cut", kept: Math.max(0, now.length - (before.get(element)?.length ?? 0)) };
  learnSecrets();
  return {
    verdict: equal === false ? "other-number" : "altered",
    holds: shorten(clean(isTextControl(element) ? element.value : now), 200),
  };
}

/** With `whole` the field should hold just what was typed, and otherwise have it somewhere. */
export async function readBack(id: number, typed: string, whole: boolean): Promise<ReadBack> {
  for (let frame = 0; ; frame++) {
    const element = findElement(id);
    if (!element) return { verdict: "unknown" };
    const result = compare(element, typed, whole);
    const standIn = standIns.get(element);
    // One that is on screen itself must hold the text itself.
    if (standIn && !isVisible(element) && compare(standIn, typed, whole).verdict === "same") return { verdict: "same" };
    if (result.verdict === "same" || frame === (isTextControl(element) && !isHiddenInput(element) ? 2 : FRAMES))
      return result;
    await nextFrame();
  }
}

/** The values that `change` has been sent for. Chrome would send it again for them when the field is left. */
const committed = new WeakMap<Element, string>();

addEventListener(
  "change",
  (event) => {
    const element = eventTarget(event);
    if (!event.isTrusted || !element || !committed.has(element)) return;
    if (committed.get(element) === contentOf(element)) event.stopImmediatePropagation();
    committed.delete(element);
  },
  true,
);

/** Tells the page that a field is finished: by leaving it, or else by `change` alone. */
export function commit(id: number, leave: boolean): void {
  const element = findElement(id) ?? null;
  if (!isTextControl(element) || element !== focused()) return;
  if (leave) {
    element.blur();
    return;
  }
  if (contentOf(element) === before.get(element)) return;
  committed.set(element, contentOf(element));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}
