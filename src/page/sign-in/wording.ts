import { type Box, doesMore, isSignIn, withoutSite } from "./box.ts";
import type { Surroundings } from "./surroundings.ts";
import { type Meaning, plain, says, saysOnly } from "./vocabulary.ts";

export const pathOf = (address = ""): string => address.replace(/^\w+:\/\/[^/]*|[?#].*/g, "");

/** Every language borrows these, also as the name of the thing that a form changes or deletes. */
const BORROWED = /log-?[io]n|sign-?in/gi;
const QUALIFIERS = /\b(customer|member|client|user|account|secure|please|click here to|now|with .*)\b/gi;

/** Whether it says to sign in, with no words beside that which cannot be read. */
function plainly(text = ""): boolean {
  const parts = withoutSite(text)
    .replace(QUALIFIERS, "")
    .split(/\s[-–—|·»]\s|:/);
  return !doesMore(text) && (isSignIn(text.replace(BORROWED, "")) || parts.some((part) => saysOnly("signIn", part)));
}

const FILLER = /^(index|default|new|create|submit|post|check|do|go|form|page|action|process|\d.*)$/;

/** Whether the address is that of the sign-in itself, and not of something else below it. */
function endsInSignIn(path: string): boolean {
  const words = plain(path.replace(/;.*|\.\w+$/, "")).split(" ");
  const kept = words.slice(0, words.findLastIndex((word) => !FILLER.test(word)) + 1);
  const [before = "", last = ""] = ["", ...kept].slice(-2);
  const both = `${before} ${last}`;
  return !doesMore(both) && (/^sessions?$/.test(last) || isSignIn(last) || (isSignIn(both) && !isSignIn(before)));
}

/** What the words around a box say about it. */
export function wordsOn(box: Box, { page }: Surroundings) {
  const { button, heading, marks, others } = box;
  // A form without an address of its own is sent to its page's, which says nothing about one form among several.
  const path = pathOf(box.action) === page.path || box.split ? "" : pathOf(box.action);
  const only = (text?: string) => isSignIn(text) && !doesMore(text);
  const rather = (meaning: Meaning, ...texts: Array<string | undefined>) =>
    texts.some((text) => says(meaning, text) && !isSignIn(text));
  const enrols = (text?: string) => says("signUp", text) && !says("returning", text);
  const label = button?.label;
  return {
    /** The button says that it signs in, in a word that means nothing else. */
    sure: says("signIn", label) && only(label),
    button: only(label),
    /** Neither could be said of a form that asks for the password again in order to do something else. */
    buttonTells: plainly(label),
    placeTells: plainly(heading) || endsInSignIn(path),
    plainButton: !label || says("goesOn", label) || !/^[^(]*\p{L}/u.test(label),
    /** Its heading or address says so. */
    place: only(heading) || only(path) || /\bsessions?\b/.test(path),
    markup: only(button?.marks) || only(marks),
    forgot: others.some(({ label, marks }) => says("forgot", label, marks)),
    remembers: others.some(({ kind, label, marks }) => kind === "check" && says("remember", label, marks)),
    buttonId: only(button?.name),
    page: plainly(page.title) || endsInSignIn(page.path),
    pageMentions: only(page.title),
    offersBoth: isSignIn(heading) && enrols(heading),
    checks: says("checks", heading, path, page.title, page.path),
    buttonSignsUp: says("signUp", label),
    buttonActs: says("changes", label) || says("grave", label),
    placeSignsUp: (enrols(heading) && !isSignIn(heading)) || rather("signUp", path),
    markupSignsUp: rather("signUp", button?.marks, marks),
    placeChanges: says("changes", heading, path) || says("forgot", heading, path),
    grave: says("grave", heading, path),
    graveText: says("grave", box.text),
    pageOther: (["signUp", "changes", "grave"] as const).some((meaning) => rather(meaning, page.title, page.path)),
  };
}
export type Words = ReturnType<typeof wordsOn>;
