import { type Box, doesMore, isSignIn } from "./box.ts";
import type { Surroundings } from "./surroundings.ts";
import { type Meaning, says } from "./vocabulary.ts";

export const pathOf = (address = ""): string => address.replace(/^\w+:\/\/[^/]*|[?#].*/g, "");

/** What the words around a box say about it. */
export function wordsOn(box: Box, { page }: Surroundings) {
  const { button, heading, marks, others } = box;
  // A form without an address of its own is sent to its page's, which says nothing about one form among several.
  const path = pathOf(box.action) === page.path || box.split ? "" : pathOf(box.action);
  const only = (text?: string) => isSignIn(text) && !doesMore(text);
  const rather = (meaning: Meaning, ...texts: Array<string | undefined>) =>
    texts.some((text) => says(meaning, text) && !isSignIn(text));
  const label = button?.label;
  return {
    /** The button says that it signs in, in a word that means nothing else. */
    sure: says("signIn", label) && only(label),
    button: only(label),
    plainButton: !label || says("goesOn", label) || !/^[^(]*\p{L}/u.test(label),
    /** Its heading or address says so. */
    place: only(heading) || only(path) || /\bsessions?\b/.test(path),
    markup: only(button?.marks) || only(marks),
    forgot: others.some(({ label, marks }) => says("forgot", label, marks)),
    remembers: others.some(({ kind, label, marks }) => kind === "check" && says("remember", label, marks)),
    buttonId: only(button?.name),
    page: only(page.title) || (only(page.path) && isSignIn(/[^/]*(\/(index[^/]*)?)?$/.exec(page.path)?.[0])),
    checks: says("checks", heading, path, page.title, page.path),
    buttonSignsUp: says("signUp", label),
    buttonActs: says("changes", label) || says("grave", label),
    placeSignsUp: rather("signUp", heading, path),
    markupSignsUp: rather("signUp", button?.marks, marks),
    placeChanges: says("changes", heading, path) || says("forgot", heading, path),
    grave: says("grave", heading, path),
    graveText: says("grave", box.text),
    pageOther: (["signUp", "changes", "grave"] as const).some((meaning) => rather(meaning, page.title, page.path)),
  };
}
export type Words = ReturnType<typeof wordsOn>;
