import type { Control, Surroundings } from "./surroundings.ts";
import { says } from "./vocabulary.ts";

/** The controls that a person would take for one form. A `<form>` may hold several such, or be missing. */
export interface Box {
  anchor: Control;
  /** Fields and selects, the anchor among them. */
  fields: Control[];
  /** Everything else in it. */
  others: Control[];
  button?: Control;
  /** Another button might just as well be the one that sends it. */
  rival?: Control;
  /** Its `<form>` has further fields, with a button of their own. */
  split: boolean;
  heading?: string;
  text: string;
  marks: string;
  action?: string;
}

const isSearch = ({ type, autocomplete, label, name, masked }: Control): boolean =>
  !masked &&
  !/username/.test(autocomplete) &&
  !says("name", label) &&
  (type === "search" || says("search", label, name));
const isEntry = (one: Control): boolean => (one.kind === "field" || one.kind === "select") && !isSearch(one);
export const isSignIn = (...texts: Array<string | undefined>): boolean =>
  says("signIn", ...texts) || says("signInOrUp", ...texts);

/** "Continue with Acme" leads to another way of signing in. "Sign in with password" does not. */
function leadsElsewhere(label: string): boolean {
  const [, means] = /\b(?:with|using|via|mit|avec|con|com|met|med)\s(.+)/i.exec(label) ?? [];
  return says("provider", label) || (means !== undefined && !says("password", means) && !/mail|secure/i.test(means));
}

/** What follows "Sign in to" is the site's name, whatever its words are. */
export const withoutSite = (label: string): string => label.replace(/(?<=in|on) ?to\s.*/i, "");

/** "Close" and "Cancel" are harmless, and "Close my account" is not. */
export const isAside = ({ label }: Control): boolean =>
  (["forgot", "aside", "signOut"] as const).some((meaning) => says(meaning, withoutSite(label))) &&
  !says("grave", label);
export const doesMore = (label?: string): boolean =>
  says("signUp", label) || says("changes", label) || says("grave", label);
const isPressed = ({ kind }: Control): boolean => kind === "button" || kind === "link";
const weightOf = ({ kind, submits, declared }: Control): number =>
  submits ? 5 : declared ? 3 : kind === "button" ? 1 : -2;

/** How much a control looks like the one that sends the anchor. At 0 and below it is not pressed. */
function likelihood(one: Control, follows: boolean): number {
  const { marks, submits } = one;
  const label = withoutSite(one.label);
  if (!isPressed(one) || isAside(one)) return 0;
  const signsIn = isSignIn(label) && !says("signUp", label);
  const hinted = doesMore(label) || isSignIn(marks) || /submit/i.test(marks);
  const wording = says("provider", label)
    ? -3
    : leadsElsewhere(label)
      ? 0
      : signsIn
        ? 5
        : says("goesOn", label)
          ? 2
          : hinted
            ? 1
            : 0;
  // A sentence about signing in is no button. Nor is an icon inside the field.
  const odd = label.length > 40 || (!submits && wording < 2 && (!/\p{L}/u.test(label) || says("aside", marks)));
  return weightOf(one) + wording - (odd ? 3 : 0) - (follows ? 0 : 6);
}

/** A button that is this likely needs no better one to be looked for. */
const CONVINCING = 4;
/** Without a form, a name is looked for only among this many further controls. */
const NEAR = 6;

const isTyped = (one: Control): boolean => one.kind === "field" && isEntry(one);
const sends = (one: Control): boolean => likelihood(one, true) >= CONVINCING;

type Scores = (one?: Control) => number;

/** The box grows until it is whole, and in a form on until it would take in fields that have their own button. */
function ringOf(
  { controls, rings, form }: Surroundings,
  anchor: Control,
  score: Scores,
): { ring: number; split: boolean } {
  const at = controls.indexOf(anchor);
  for (let ring = 0; ring < rings.length - 1; ring++) {
    const [inside, added] = [
      controls.filter((one) => one.ring <= ring),
      controls.filter((one) => one.ring === ring + 1),
    ];
    const hasButton = inside.some((one) => score(one) >= CONVINCING);
    const hasName = !anchor.masked || inside.some((one) => isEntry(one) && !one.masked && controls.indexOf(one) < at);
    const addsFields = added.some(isTyped);
    const addsBox =
      addsFields &&
      added.some(
        (one, index) => sends(one) || (isPressed(one) && doesMore(one.label) && added.slice(0, index).some(isTyped)),
      );
    const inForm = form !== undefined && ring < form.ring;
    if (addsBox && hasName && inside.some((one) => one.kind === "button" && score(one) > 0))
      return { ring, split: inForm };
    const whole = form
      ? !inForm && (hasButton || addsFields || inside.some(({ submits }) => submits))
      : hasButton && (hasName ? !addsFields : addsBox || added.length > NEAR);
    if (whole) return { ring, split: false };
  }
  return { ring: rings.length - 1, split: false };
}

/** Where several forms stand in a row with nothing around each, one ends where a field follows its button. */
function runAround(controls: Control[], anchor: Control): Control[] {
  const runs: Control[][] = [[]];
  for (const [index, one] of controls.entries()) {
    const run = runs.at(-1) as Control[];
    const complete = run.some((earlier, at) => sends(earlier) && run.slice(0, at).some(isTyped));
    // A button beside the name, as to check it, does not part the name from its password.
    if (complete && isTyped(one) && !one.masked && controls.slice(index).some(sends)) runs.push([one]);
    else run.push(one);
  }
  return runs.find((run) => run.includes(anchor)) ?? controls;
}

/** A sign-up form often has a lesser button that says "Sign in", and leads there. */
function rivalOf(chosen: Control, buttons: Control[], score: Scores): Control | undefined {
  return buttons.find((one, index) => {
    if (one.label === chosen.label || leadsElsewhere(one.label)) return false;
    // Chrome calls a submit button that has no words "Submit", and a guessed name is in brackets.
    if (weightOf(one) > weightOf(chosen)) return /^(?!submit)[^(]*\p{L}/iu.test(one.label);
    const earlier = weightOf(one) === weightOf(chosen) && index < buttons.indexOf(chosen);
    return (earlier && doesMore(one.label)) || (score(one) === score(chosen) && !says("signIn", chosen.label));
  });
}

export function boxOf(around: Surroundings): Box {
  const { controls, rings, form } = around;
  const at = controls.findIndex(({ id }) => id === around.anchor);
  const anchor = controls[at] as Control;
  const scores = new Map(controls.map((one, index) => [one, likelihood(one, index > at)]));
  const score: Scores = (one) => (one && scores.get(one)) ?? 0;
  const { ring, split } = ringOf(around, anchor, score);
  const ringed = controls.filter((one) => one.ring <= ring);
  const inside = runAround(ringed, anchor);
  const buttons = inside.filter((one) => score(one) > 0);
  const [best] = buttons.toSorted((a, b) => score(b) - score(a) || a.ring - b.ring);
  // Enter would press the form's first submit button, whatever that says.
  const button = best ?? ringed.find(({ submits }) => submits);
  const own = rings.slice(0, ring + 1);
  return {
    anchor,
    fields: inside.filter((one) => one === anchor || isEntry(one)),
    others: inside.filter((one) => one !== anchor && !isEntry(one)),
    button,
    rival:
      best &&
      rivalOf(
        best,
        buttons.filter((one) => controls.indexOf(one) > at),
        score,
      ),
    split: split || inside.length < ringed.length,
    heading: rings.find(({ heading }) => heading)?.heading,
    text: own.findLast(({ text }) => text)?.text ?? "",
    marks: own.map(({ marks }) => marks).join(" "),
    action: button?.action ?? form?.action,
  };
}
