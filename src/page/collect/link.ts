import { mark } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import { idOf } from "../dom/ids.ts";
import { className, iconName, innerLabel } from "../facts/icons.ts";
import { nameOf } from "../facts/name.ts";
import { clean } from "../facts/secrets.ts";
import { legible } from "../facts/sight.ts";
import { statesOf } from "../facts/state.ts";
import { lacks, oneRun, WORDS } from "./phrases.ts";
import { type Reader, type Steps, type Visit, wordsShown } from "./scope.ts";

/** Whether a link is nothing but words that cannot be read. */
function isCamouflaged({ element, style, scope }: Visit): boolean {
  const wordsOnly = !element.childElementCount && element.textContent.trim() !== "";
  return wordsOnly && style.backgroundImage === "none" && !legible(element, style, scope.background);
}

/** The mark beside a heading that links to that heading. */
const isPermalink = (link: Element): boolean => link.matches(":is(h1,h2,h3,h4,h5,h6) a[href^='#']:not([href='#'])");

/** A link that only a script gives a meaning to leads nowhere. */
export function destinationOf(link: Element): string | undefined {
  const leads = link instanceof HTMLAnchorElement && !/^(#?$|javascript:)/.test(link.getAttribute("href") ?? "");
  return leads ? link.href : undefined;
}

function wordlessName(link: Element): string {
  const icon = iconName(link);
  const address = destinationOf(link) && shorten(link.getAttribute("href") ?? "", 80);
  return clean(`link ${(link.querySelector("svg,i") && icon) || address || icon || className(link)}`);
}

function nameFrom(link: Element, words: string, label: string): string {
  if (label && !WORDS.test(words)) return label;
  // A bare number, such as a count beside an icon, says little without its label.
  if (/^\d+$/.test(words) && label.length < 30 && lacks(words, label))
    return lacks(label, words) ? `${label} ${words}` : label;
  return words || shorten(clean(link.textContent).trim(), 40) || wordlessName(link);
}

/** A link stays in its sentence: its words, then its ref. */
export function* link(reader: Reader, visit: Visit): Steps {
  const { element, scope } = visit;
  const { out, request } = reader;
  const said = yield* wordsShown(reader, visit);
  const run = said.trim().replace(/\s+/g, " ");
  // An icon's alternative text often repeats the words beside it.
  const words = element.querySelector("img") ? run.replace(/^(.{2,100}) \1$/, "$1") : run;
  const isLabelled =
    element.matches("[aria-label],[aria-labelledby],[title]") || (!WORDS.test(words) && innerLabel(element));
  const label = isLabelled ? nameOf(element) : "";
  if (!words && (scope.mute ? !scope.inControl : !label && (isCamouflaged(visit) || isPermalink(element)))) return;
  const name = nameFrom(element, words, label);
  if (name !== words) out.say(element, name);
  const states = statesOf(element).map((state) => ` (${state})`);
  const address = request.links && destinationOf(element)?.match(/^(https?|mailto|tel):.*/)?.[0];
  const shown = reader.whole || name.includes("\u0001") ? name : shorten(name, 200);
  const text = `${shown}${states.join("")}${address ? ` (${shorten(clean(address), 2000)})` : ""}${mark(idOf(element))}`;
  const named = { role: "link", names: [oneRun(name).replace(/^link /, ""), oneRun(name), label].filter(Boolean) };
  if (request.mode === "index") return reader.own(visit, text, { kind: "control" }, named);
  out.named.push({ element, ...named });
  if (/^\s/.test(said) || !words) out.space();
  out.piece(text, reader.traits(visit.box, scope));
  if (/\s$/.test(said) || !words) out.space();
}
