import { shorten } from "../../text.ts";
import { descendants } from "../dom/tree.ts";

/** The ways in which icon sets name a glyph in a class, a symbol's id or a test id. */
const GLYPH =
  /^(?:(?:fa|bi|mdi|ti|ri|pi|ph|bx|la|ion|lucide|feather|tabler|dashicons|[a-z-]*icons?)[-_]+(.+)|(.+?)[-_]?Icon|(.+)[-_]icon)$/;
/** Words that tell an icon's size or manner, and not what it shows. */
const MANNER =
  /^(fw|lg|sm|xs|md|xl|\d+x?|solid|regular|light|brands|spin|only|left|right|button|btn|wrapper|container|svg|small|large|before|after|has|with|ui|nav|space)$/i;

const STATE = /^(active|selected|checked|current|expanded|collapsed|disabled|enabled|focus(ed)?|hover(ed)?)$/i;

/** Classes that say how a thing is laid out or painted, and not what it is. */
export const LAYOUT_CLASS =
  /^(d|[mp][trblxyse]?|[whz]|size|m(in|ax)|bg|text|font|leading|tracking|border|ring|shadow|rounded|outline|opacity|fill|stroke|gap|space|items|justify|self|content|align|place|order|col|row|grid|flex|inline|float|pull|overflow|cursor|select|pointer|transition|duration|ease|position|inset|top|bottom|left|right|whitespace|object|shrink|grow|tw|u|css|sc|ng|v)-|^(flex|grid|block|inline|relative|absolute|fixed|sticky|static|hidden|visible|group|peer|rounded|border|shadow|truncate|transition|transform|center(ed)?|container|wrap(per)?|inner|outer|row|col|cell|item|box|grow|shrink|clearfix|pointer|clickable|muted|icon|primary|secondary|default|basic|ghost|tiny|mini|medium)$|^Mui.*-(root|size\w+|color\w+|fontSize\w+|edge\w+)$/;

function glyphIn(names: string[]): string | undefined {
  const glyphs = names.map((name) => GLYPH.exec(name)?.slice(1).find(Boolean));
  return glyphs.findLast(
    (glyph) =>
      glyph &&
      !MANNER.test(glyph) &&
      !/^(size|wrap|box|holder|inner|text|color|Mui|medium|default|inline|align)/.test(glyph),
  );
}

const fileName = (address: string): string | undefined =>
  /([\w-]{2,30})\.(svg|png|gif|webp|jpe?g)\b/.exec(address)?.[1];

export function iconOf(part: Element): string | undefined {
  const symbol =
    part.localName === "use" ? (part.getAttribute("href") ?? part.getAttribute("xlink:href"))?.split("#")[1] : "";
  const given =
    part.getAttribute("data-icon") ??
    part.getAttribute("icon") ??
    (/icon$/.test(part.localName) && part.getAttribute("name"));
  const named = glyphIn([...part.classList, part.getAttribute("data-testid") ?? "", symbol ?? ""]) ?? (given || symbol);
  if (named) return named;
  if (part.classList.contains("icon") && part.localName === "i")
    return [...part.classList].filter((name) => name !== "icon").join(" ");
  const { backgroundImage, maskImage } = getComputedStyle(part);
  const source = [part.getAttribute("src"), maskImage, backgroundImage].find((one) => one && one !== "none");
  return source && !source.includes("data:") ? fileName(source) : undefined;
}

export function partsOf(element: Element): Element[] {
  const parts = [element];
  for (const node of descendants(element)) {
    if (node instanceof Element) parts.push(node);
    if (parts.length > 8) break;
  }
  return parts;
}

/** What a label inside a wordless control says. */
export function innerLabel(element: Element): string | undefined {
  const said = (part: Element) =>
    part.localName === "title"
      ? part.textContent
      : ["aria-label", "title", "alt", "data-tooltip", "data-tooltip-content", "data-title"]
          .map((name) => part.getAttribute(name))
          .find(Boolean);
  return (
    partsOf(element)
      .map(said)
      .find((text) => text?.trim()) ?? undefined
  );
}

/** An id or a name that a person wrote, and no framework made up. */
const isWordy = (name: string | null): name is string => name !== null && /^[a-z][a-z_-]{2,}$/i.test(name);
const tail = (name: string): string =>
  name
    .split(/(?<=[^-_])[-_]+/)
    .slice(-3)
    .join("-");

/** The glyph of a wordless control, with its id where that says more. */
export function iconName(element: Element): string | undefined {
  const glyph = partsOf(element).map(iconOf).findLast(Boolean);
  const own = ["name", "data-testid", "data-action", "id"].map((name) => element.getAttribute(name)).find(isWordy);
  const words = [glyph, own && !(glyph && own.includes(glyph)) ? tail(own) : undefined].filter(Boolean);
  return words.length ? `(${shorten(glyph && own?.includes(glyph) ? tail(own) : words.join(", "), 40)})` : undefined;
}

/** The last resort: the end of its most particular class. */
export function className(element: Element): string {
  const classes = partsOf(element).flatMap((part) => [...part.classList]);
  const particular = classes.filter((name) => {
    const last = name.split(/[-_]/).at(-1) ?? "";
    return isWordy(name) && !LAYOUT_CLASS.test(name) && !MANNER.test(last) && !STATE.test(last);
  });
  const own = particular.filter((name) => element.classList.contains(name)).at(-1) ?? particular[0];
  return `(${own ? shorten(tail(own), 30) : "unnamed"})`;
}
