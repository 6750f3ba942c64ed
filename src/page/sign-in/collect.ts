import {
  census,
  clean,
  closest,
  descendants,
  holds,
  idOf,
  isDisabled,
  isPassword,
  listening,
  nameOf,
  parentOf,
} from "./page-facts.ts";
import type { Control, Ring, Surroundings } from "./surroundings.ts";
import { says } from "./vocabulary.ts";

const TYPED = /^(text|email|password|tel|number|search|url|date)$/;
const BUTTONS = "button,[role=button],input:is([type=submit],[type=button],[type=image])";
const HEADINGS = "h1,h2,h3,h4,h5,h6,legend,[role=heading]";
/** No further ring is read after so many controls, and no more links or buttons than this are read in one. */
const ENOUGH = 40;
/** A ring with more elements is the rest of the page, and is read only in search of a button. */
const LARGE_RING = 2000;
const RINGS_BEYOND_FORM = 3;
const FEW_WORDS = 600;

/** A form's fields shadow its properties, so these go through the prototypes. */
const attribute = (element: Element, name: string): string => Element.prototype.getAttribute.call(element, name) ?? "";
export const actionOf = (form: HTMLFormElement): string => Reflect.get(HTMLFormElement.prototype, "action", form);
const marksOf = (element: Element, ...names: string[]): string =>
  names.map((name) => attribute(element, name).slice(0, 200)).join(" ");
export const textOf = (element: Element): string =>
  element instanceof HTMLElement ? Reflect.get(HTMLElement.prototype, "innerText", element) : "";

/** A name-first page often holds a password field that no person sees, for password managers. */
export function isShown(element: Element): boolean {
  const { width, height, right, bottom } = element.getBoundingClientRect();
  const placed = width > 3 && height > 3 && right + scrollX > 0 && bottom + scrollY > 0 && innerWidth > 3;
  return (
    placed &&
    element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
    !closest(element, (one) => one.matches("[aria-hidden=true],[inert]"))
  );
}

const precedes = (a: Node, b: Node): boolean =>
  Boolean(a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING);

export function shownFields(): HTMLInputElement[] {
  census.update();
  return [...census.inputs]
    .filter((input) => TYPED.test(input.type) && isShown(input))
    .sort((a, b) => (precedes(a, b) ? -1 : 1));
}

/** A link to sign out is often in a closed menu, so it need not be shown. */
export function offersSignOut(): boolean {
  const ways = [document, ...census.roots].flatMap((root) => [
    ...root.querySelectorAll("a,button,form,[role=button],[role=menuitem],input[type=submit]"),
  ]);
  return ways.some((way) => {
    const words = way instanceof HTMLFormElement ? "" : way.textContent.trim();
    const said = `${words.length < 40 ? words : ""} ${marksOf(way, "href", "action", "aria-label", "title", "value")}`;
    return says("signOut", said);
  });
}

function pressKind(element: Element): "button" | "link" | undefined {
  if (element.matches(BUTTONS)) return "button";
  if (element.matches("input,label,label *,summary")) return undefined;
  const listens = listening.has(element) || element.matches("[onclick],[onmousedown]");
  if (element.matches("a"))
    return /^\s*(#?$|#[^/!]|#!$|javascript:)/i.test(attribute(element, "href")) || element.matches("[onclick]")
      ? "button"
      : "link";
  if (element.matches("form") || element.querySelector(`input,select,a,${BUTTONS}`)) return undefined;
  const parent = parentOf(element);
  const points = (one: Element | null) => one !== null && getComputedStyle(one).cursor === "pointer";
  const drawn = /(^|[\s_-])(btn|button|submit)(\s|$)/i.test(marksOf(element, "class", "id"));
  const pressed = listens || drawn || (points(element) && !points(parent));
  return pressed && element.textContent.trim().length < 60 ? "button" : undefined;
}

function kindOf(element: Element): Control["kind"] | undefined {
  if (element instanceof HTMLSelectElement) return "select";
  if (element instanceof HTMLTextAreaElement) return "field";
  if (element instanceof HTMLInputElement && TYPED.test(element.type)) return "field";
  return element.matches("input[type=checkbox]") ? "check" : pressKind(element);
}

const formOf = (element: Element): HTMLFormElement | undefined =>
  (element as HTMLInputElement).form ??
  (closest(element, (one) => one instanceof HTMLFormElement) as HTMLFormElement | undefined);

function hasPicture(field: Element): boolean {
  const row = parentOf(field);
  const outer = row && parentOf(row);
  const isPicture = (one: Element) =>
    one.clientWidth >= 50 && one.clientHeight >= 18 && one.clientHeight < one.clientWidth;
  return [row, outer].some(
    (part) =>
      part?.querySelectorAll("input:not([type=hidden])").length === 1 &&
      [...part.querySelectorAll("img,canvas")].some(isPicture),
  );
}

function describe(element: Element, kind: Control["kind"], ring: number, form?: HTMLFormElement): Control {
  const input = element as HTMLInputElement;
  const common = {
    id: idOf(element),
    kind,
    ring,
    label: nameOf(element),
    name: attribute(element, "name") || attribute(element, "id"),
    type: input.type ?? "",
    autocomplete: attribute(element, "autocomplete").toLowerCase(),
  };
  if (kind === "button" || kind === "link")
    return {
      ...common,
      marks: marksOf(element, "name", "id", "class", "href", "onclick", "src"),
      submits: form && input.form === form && /^(submit|image)$/.test(input.type),
      listens: listening.has(element),
      declared: element.matches(BUTTONS),
      action: element.hasAttribute("formaction") ? input.formAction : undefined,
    };
  return {
    ...common,
    marks: marksOf(element, "name", "id", "placeholder"),
    masked: isPassword(element),
    filled: kind === "check" ? input.checked : input.value !== "",
    required: input.required || element.ariaRequired === "true",
    // A field that is read-only until it has the focus only keeps autofill out.
    fixed: isDisabled(element) || (input.readOnly && input.value !== ""),
    pictured: kind === "field" && hasPicture(element),
    numeric: /^(numeric|decimal)$/.test(input.inputMode) || input.type === "number",
    maxLength: input.maxLength > 0 ? input.maxLength : undefined,
  };
}

/** The controls and the heading that `ring` adds to `inner`, before it and after it. */
function readRing(ring: Element, inner: Element, index: number, form?: HTMLFormElement) {
  const sides: [Control[], Control[]] = [[], []];
  let [side] = sides;
  let heading: Element | undefined;
  const taken = new Set([inner]);
  const enters = (one: Element) =>
    !taken.has(one) && (one.checkVisibility() || getComputedStyle(one).display === "contents");
  for (const node of descendants(ring, enters)) {
    if (node === inner) side = sides[1];
    if (!(node instanceof Element) || node === inner) continue;
    if (side === sides[0] && node.matches(HEADINGS) && isShown(node) && node.textContent.trim()) heading = node;
    const kind = kindOf(node);
    // A checkbox is often hidden behind a drawn one.
    if (!kind || !(kind === "check" ? node.checkVisibility() : isShown(node))) continue;
    taken.add(node);
    const full = /button|link/.test(kind) && side.filter((one) => one.kind === kind).length >= ENOUGH;
    if (!full && (formOf(node) ?? form) === form) side.push(describe(node, kind, index, form));
  }
  return { sides, heading: heading && clean(textOf(heading)).trim().slice(0, 150) };
}

function fixedAccount(form?: HTMLFormElement): string | undefined {
  const isOne = (input: HTMLInputElement) =>
    /username/.test(input.autocomplete) &&
    formOf(input) === form &&
    (input.readOnly || input.disabled || !isShown(input));
  return [...census.inputs].find((input) => isOne(input) && input.value)?.value;
}

/** Reads outwards from a field, through its ancestors. */
export function surroundingsOf(field: HTMLInputElement, page: Surroundings["page"]): Surroundings {
  const owner = formOf(field);
  const rings: Ring[] = [];
  let controls = [describe(field, "field", 0, owner)];
  let form: Surroundings["form"];
  let inner: Element = field;
  for (let ring = parentOf(field); ring && ring !== document.documentElement; ring = parentOf(ring)) {
    const pressable = controls.some(({ kind }) => kind === "button");
    if ((pressable || !isPassword(field)) && ring.querySelectorAll("*").length > LARGE_RING) break;
    const { sides, heading } = readRing(ring, inner, rings.length, owner);
    controls = [...sides[0], ...controls, ...sides[1]];
    // In a table, the parser leaves a form empty and its fields beside it.
    if (owner && !form && holds(ring, owner)) form = { ring: rings.length, action: actionOf(owner) };
    const text = ring.textContent.length < 20 * FEW_WORDS ? textOf(ring) : undefined;
    const marks = ring === document.body ? "" : marksOf(ring, "id", "name", "class", "aria-label");
    const lines = text && text.length < FEW_WORDS ? text.split("\n").map(clean) : undefined;
    rings.push({ marks, heading, text: lines?.join("\n") });
    const beyond = form && rings.length > form.ring + RINGS_BEYOND_FORM;
    if (beyond || controls.length > ENOUGH) break;
    inner = ring;
  }
  if (owner) form ??= { ring: rings.length, action: actionOf(owner) };
  return { anchor: idOf(field), controls, rings, form, account: fixedAccount(owner), page };
}

export function isCaptcha(element: Element): boolean {
  if (!/^(iframe|img|input)$/.test(element.localName)) return false;
  const marks = marksOf(element, "src", "title", "name", "alt");
  return (
    /captcha|turnstile|challenges\.cloudflare|arkoselabs/i.test(marks) &&
    !/size=invisible/.test(attribute(element, "src"))
  );
}
