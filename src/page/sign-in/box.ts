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
const withoutSite = (label: string): string => label.replace(/(?<=in|on) ?to\s.*/i, "");
const isAside = (label: string): boolean => says("forgot", label) || says("aside", label) || says("signOut", label);
const doesMore = (label: string): boolean => says("signUp", label) || says("changes", label) || says("grave", label);
const weightOf = ({ kind, submits, declared }: Control): number =>
  submits ? 5 : declared ? 3 : kind === "button" ? 1 : -2;

/** How much a control looks like the one that sends the anchor. At 0 and below it is not pressed. */
function likelihood(one: Control, follows: boolean): number {
  const { kind, marks, submits } = one;
  const label = withoutSite(one.label);
  if ((kind !== "button" && kind !== "link") || isAside(label)) return 0;
  const signsIn = isSignIn(label) && !says("signUp", label);
  const hinted = doesMore(label) || isSignIn(marks) || /submit/i.test(marks);
  const wording = leadsElsewhere(label) ? -3 : signsIn ? 5 : says("goesOn", label) ? 2 : hinted ? 1 : 0;
  // A sentence about signing in is no button. Nor is an icon inside the field.
  const odd = label.length > 40 || (!submits && wording < 2 && (!/\p{L}/u.test(label) || says("aside", marks)));
  return weightOf(one) + wording - (odd ? 3 : 0) - (follows ? 0 : 6);
}

/** A button that is this likely needs no better one to be looked for. */
const CONVINCING = 4;

export function boxOf({ anchor: id, controls, rings, form }: Surroundings): Box {
  const at = controls.findIndex((one) => one.id === id);
  const anchor = controls[at] as Control;
  const scores = new Map(controls.map((one, index) => [one, likelihood(one, index > at)]));
  const score = (one?: Control) => (one && scores.get(one)) ?? 0;
  const within = (ring: number) => controls.filter((one) => one.ring <= ring);
  const hasButton = (some: Control[]) => some.some((one) => score(one) >= CONVINCING);
  const hasName = (some: Control[]) =>
    !anchor.masked || some.some((one) => isEntry(one) && !one.masked && controls.indexOf(one) < at);

  // It grows until it is whole, and in a form on until it would take in fields that have their own button.
  let ring = 0;
  let split = false;
  for (; ring < rings.length - 1; ring++) {
    const [inside, added] = [within(ring), controls.filter((one) => one.ring === ring + 1)];
    const hasFields = added.some((one) => isEntry(one) && one.kind === "field");
    const inForm = form !== undefined && ring < form.ring;
    const pressable = inside.some((one) => score(one) > 0);
    const foreign = hasFields && added.some((one) => likelihood(one, true) >= CONVINCING);
    if (form && !inForm && (hasButton(inside) || hasFields || inside.some((one) => one.submits))) break;
    if (pressable && hasName(inside) && foreign) {
      split = inForm;
      break;
    }
    // Without a form, a box that has no name takes in one from close by.
    if (!form && hasButton(inside) && (hasName(inside) ? !hasFields : foreign || added.length > 6)) break;
  }

  const inside = within(ring);
  const buttons = inside.filter((one) => score(one) > 0);
  const [button] = buttons.toSorted((a, b) => score(b) - score(a) || a.ring - b.ring);
  // A sign-up form often has a lesser button that says "Sign in", and leads there.
  const rivals = (one: Control, chosen: Control) => {
    if (one.label === chosen.label || controls.indexOf(one) < at || leadsElsewhere(one.label)) return false;
    if (weightOf(one) > weightOf(chosen))
      return doesMore(one.label) || (says("goesOn", one.label) && !/^submit/i.test(one.label));
    const earlier = weightOf(one) === weightOf(chosen) && buttons.indexOf(one) < buttons.indexOf(chosen);
    return (earlier && doesMore(one.label)) || (score(one) === score(chosen) && !says("signIn", chosen.label));
  };
  return {
    anchor,
    fields: inside.filter((one) => one === anchor || isEntry(one)),
    others: inside.filter((one) => one !== anchor && !isEntry(one)),
    button,
    rival: button && buttons.find((one) => rivals(one, button)),
    split,
    heading: rings.find(({ heading }) => heading)?.heading,
    text: rings.slice(0, ring + 1).findLast(({ text }) => text)?.text ?? "",
    marks: rings
      .slice(0, ring + 1)
      .map(({ marks }) => marks)
      .join(" "),
    action: button?.action ?? form?.action,
  };
}
