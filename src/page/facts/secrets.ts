import { MASK, maskCards, maskKnown, namesSecretField } from "../../redact/mask.ts";
import { maskUrls } from "../../redact/urls.ts";
import { defuse, printable } from "../../text.ts";
import { census } from "../dom/census.ts";
import { givenSecrets } from "../sign-in/echoes.ts";
import { labelOf } from "./label.ts";

const native = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value") as PropertyDescriptor;
export const realValue = (input: HTMLInputElement): string => native.get?.call(input);

const TYPED = ["text", "password", "tel", "number", "search"];
/** Naming a field costs too much to do for every one of a long table, when all that is wanted is their echoes. */
const MOST_NAMED = 100;

const namesInMarkup = (input: HTMLInputElement): string[] =>
  [input.name, input.id, input.placeholder, input.ariaLabel ?? ""].filter((name) => name.length < 60);

const verdicts = new WeakMap<Element, { at: number; secret: boolean }>();

/** Whether a field is called a secret, in a view or in its markup. */
function isCalledSecret(input: HTMLInputElement): boolean {
  const [known, at] = [verdicts.get(input), census.mutations];
  if (known?.at === at) return known.secret;
  // A field's name may hold its own value, which is masked meanwhile.
  verdicts.set(input, { at, secret: true });
  const secret = namesSecretField([labelOf(input).text.trim().slice(0, 100), ...namesInMarkup(input)]);
  verdicts.set(input, { at, secret });
  return secret;
}

export function isPassword(element: Element | null): boolean {
  if (!(element instanceof HTMLInputElement)) return false;
  const { type, autocomplete } = element;
  if (type === "password" || autocomplete.includes("current-password") || census.passwords.has(element)) return true;
  // Sites also write `new-password` on any field that they want no suggestions in.
  if (autocomplete.includes("new-password") && TYPED.includes(type) && isCalledSecret(element)) return true;
  return getComputedStyle(element).getPropertyValue("-webkit-text-security") !== "none";
}

/** One of at least four boxes that each take one character of a code. A lone one is an initial. */
function isCodeBox(input: HTMLInputElement): boolean {
  if (input.maxLength !== 1) return false;
  const group = input.parentElement?.parentElement?.parentElement ?? document.documentElement;
  return group.querySelectorAll("input[maxlength='1']").length >= 4;
}

function isMarkedSecret(input: HTMLInputElement): boolean {
  return isPassword(input) || /one-time-code|cc-(number|csc)/.test(input.autocomplete) || isCodeBox(input);
}

const isSecret = (input: HTMLInputElement): boolean =>
  TYPED.includes(input.type) && (isMarkedSecret(input) || isCalledSecret(input));

/** Whether what is typed into this field, or into the field of this label, is a secret. */
export function isSecretField(element: Element): boolean {
  const field = element instanceof HTMLLabelElement ? element.control : element;
  return field instanceof HTMLInputElement && isSecret(field);
}

// This world's prototype is ours alone. Whatever reads a field here, the naming library included, gets the mask.
Object.defineProperty(HTMLInputElement.prototype, "value", {
  ...native,
  get(this: HTMLInputElement) {
    const value = realValue(this);
    return value && isSecret(this) ? MASK : value;
  },
});

export function filledSecretFields(): HTMLInputElement[] {
  const filled = [...census.inputs].filter((input) => TYPED.includes(input.type) && realValue(input));
  const suspect = (input: HTMLInputElement) =>
    verdicts.get(input)?.secret ||
    input.matches(":focus") ||
    isMarkedSecret(input) ||
    namesSecretField([input.labels?.[0]?.textContent ?? "", ...namesInMarkup(input)]);
  return filled.filter((input, at) => (at < MOST_NAMED || suspect(input)) && isSecret(input));
}

let known: string[] = [];

/** Notes what the secret fields hold, since a page may repeat it anywhere. */
export function learnSecrets(): void {
  census.update();
  const values = filledSecretFields().map((input) => realValue(input).replace(/\s+/g, " ").trim());
  known = [...values, ...givenSecrets()].filter((value) => value.length >= 4).sort((a, b) => b.length - a.length);
}

export const knownSecrets = (): string[] => known;

export const masked = (text: string): string => maskCards(maskUrls(maskKnown(text, known)));

/** Every piece of page text passes through here before it is cut or joined. Icon fonts' glyphs are dropped. */
export function clean(text: string): string {
  if (!text) return text;
  return defuse(masked(printable(text.replace(/[\ue000-\uf8ff\u00ad]/g, "").replace(/\s+/g, " "))));
}

/** Like `clean`, for one line whose spaces matter. A secret is known with single spaces, so a line that has one loses its runs. */
export function cleanKeepingSpaces(text: string): string {
  if (!/[^\S ]| {2}/.test(text)) return clean(text);
  const plain = printable(text.replace(/[\ue000-\uf8ff\u00ad]/g, "").replace(/[^\S\t]/g, " "));
  const collapsed = plain.replace(/\s+/g, " ");
  return masked(collapsed) === collapsed ? defuse(plain) : (/^\s*/.exec(plain)?.[0] ?? "") + clean(plain).trimStart();
}

/** Like `clean`, for a field's text, whose line breaks and indentation matter. */
export function cleanKeepingLines(text: string): string {
  const collapsed = text.replace(/\s+/g, " ");
  const lines = text.split(/\r?\n/).map(cleanKeepingSpaces).join("\n");
  const spansLines = masked(collapsed) !== collapsed && lines.split(MASK).length < masked(collapsed).split(MASK).length;
  return spansLines ? clean(text) : lines;
}
