import { shorten } from "../../text.ts";
import { nodesIn, type PageNode } from "../../view/node.ts";
import { lacks, WORDS } from "../../view/words.ts";
import { className, iconName, innerLabel } from "../facts/icons.ts";
import { nameOf } from "../facts/name.ts";
import { clean } from "../facts/secrets.ts";
import { legible } from "../facts/sight.ts";
import { statesOf } from "../facts/state.ts";
import { shownWords } from "./controls.ts";
import type { Steps, Visit, Walk } from "./scope.ts";

/** Links whose markup gives them an effect beyond leading somewhere. */
export const ACTING = "[onclick],[data-method],[data-turbo-method],[data-confirm],[download]";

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
  return leads ? clean(link.href) : undefined;
}

function nameFrom(link: Element, words: string, label: string): Pick<PageNode, "name" | "nameSource"> {
  if (label && !WORDS.test(words)) return { name: label, nameSource: "label" };
  // A bare number, such as a count beside an icon, says little without its label.
  if (/^\d+$/.test(words) && label.length < 30 && lacks(words, label))
    return { name: lacks(label, words) ? `${label} ${words}` : label, nameSource: "label" };
  if (words) return { name: words, nameSource: "content" };
  const hidden = shorten(clean(link.textContent).trim(), 40);
  if (hidden) return { name: hidden, nameSource: "label" };
  const icon = iconName(link);
  const address = destinationOf(link) && shorten(clean(link.getAttribute("href") ?? ""), 80);
  return {
    name: clean((link.querySelector("svg,i") && icon) || address || icon || className(link)),
    nameSource: "markup",
  };
}

export function* link(walk: Walk, visit: Visit): Steps {
  const { element, scope, node } = visit;
  yield walk.inside(visit, { inline: walk.mode !== "rows" || scope.inline, inControl: true });
  const run = shownWords(node);
  // An icon's alternative text often repeats the words beside it.
  const words = element.querySelector("img") ? run.replace(/^(.{2,100}) \1$/, "$1") : run;
  const isLabelled =
    element.matches("[aria-label],[aria-labelledby],[title]") || (!WORDS.test(words) && innerLabel(element));
  const label = isLabelled ? nameOf(element) : "";
  const tooltip = label === words && shorten(clean(element.getAttribute("title") ?? "").trim(), 100);
  if (!words && (scope.textHidden ? !scope.inControl : !label && (isCamouflaged(visit) || isPermalink(element))))
    return;
  const inside = nodesIn(node).slice(1);
  Object.assign(node, nameFrom(element, words, tooltip || label), {
    role: "link",
    aliases: label ? [label] : undefined,
    states: statesOf(element),
    href: destinationOf(element),
    acts: element.matches(ACTING),
    ticks: inside.some(({ ticks }) => ticks),
  });
  const drawn = inside.filter(({ role }) => role === "text" || role === "image");
  const [first, last] = [drawn[0], drawn.at(-1)];
  const isInline = (part?: PageNode) => part?.role === "text" && part.marking !== "struck";
  node.spaceBefore ||= !isInline(first) || first?.name.startsWith(" ") || node.children[0]?.spaceBefore;
  node.spaceAfter ||= !isInline(last) || last?.name.endsWith(" ") || node.children.at(-1)?.spaceAfter;
}
