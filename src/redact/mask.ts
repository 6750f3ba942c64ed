import { onlyWordsFor, wordsFor } from "../vocabulary.ts";

export const MASK = "•••";

const SECRET_WORDS = wordsFor("secret");
const ORDINARY = wordsFor("ordinary", "g");
const ACCOUNT = onlyWordsFor("account");

const wordsOf = (name: string): string =>
  name
    .normalize("NFKC")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, " ")
    .trim();

/**
 * Whether a form field holds a secret, going by the name that a view prints and by those in its markup. Words that
 * sign an address are ordinary in a form.
 */
export function namesSecretField([printed = "", ...others]: string[]): boolean {
  if (ACCOUNT.test(wordsOf(printed))) return false;
  const all = [printed, ...others].map(wordsOf);
  // In India a PIN code is a postcode.
  const postal = all.some((words) => /\b(post(al|code)?|zip|area|delivery)\b/.test(words));
  const ordinary = postal ? /\b(sig|signature|assertion|sid|pin)\b/g : /\b(sig|signature|assertion|sid)\b/g;
  const explained = all.flatMap((words) => words.match(ORDINARY) ?? []).flatMap((phrase) => phrase.split(" "));
  return all.some((words) => !explained.includes(words) && namesSecret(words.replace(ordinary, "")));
}

/** Whether a field or parameter with this name holds a secret, however the name is cased and joined. */
export function namesSecret(name: string): boolean {
  return SECRET_WORDS.test(wordsOf(name).replace(ORDINARY, "").trim());
}

const CARD = /(?<![\w.-])(?:4\d|5[1-5]|2[2-7]|3[04-8]|6[0245])(?:[ -]?\d){12,17}(?![\w-])/g;

/** The lengths that each network issues. An IMEI passes the same checksum, but has 15 digits and mostly starts with 35. */
const ISSUED = /^(4(\d{15}|\d{18})|(5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[068]\d{12}(\d{2,5})?|35\d{14,17}|6\d{15,18})$/;

function passesLuhn(digits: string): boolean {
  const sum = [...digits].reverse().reduce((total, digit, place) => {
    const value = Number(digit) * (place % 2 ? 2 : 1);
    return total + (value > 9 ? value - 9 : value);
  }, 0);
  return sum % 10 === 0;
}

/** The start of an IBAN, up to where its account number may look like a card's. */
const IBAN_START = /\b([A-Z]{2})\d\d(?: [A-Z\d]{4}){0,3} $/;
const IBAN_LENGTHS =
  "AT20 BE16 BG22 CH21 CY28 CZ24 DE22 DK18 EE20 ES24 FI18 FR27 GB22 GR27 HR21 HU28 IE22 IS26 IT27 LI21 LT20 LU20 LV21 MC27 MT31 NL18 NO15 PL28 PT25 RO24 SE24 SI19 SK24 SM27 TR26 AE23 IL23 SA24 UA29 RS22";

function isInIban(text: string, at: number): boolean {
  const [start = "", country] = IBAN_START.exec(text.slice(Math.max(0, at - 24), at)) ?? [];
  if (!country) return false;
  let length = start.replaceAll(" ", "").length;
  const groups = text.slice(at, at + 40).split(/[^A-Z\d]/);
  return groups.some((group) => group.length <= 4 && IBAN_LENGTHS.includes(country + (length += group.length)));
}

/** Masks all but the last four digits of anything that is a valid payment card number. */
export function maskCards(text: string): string {
  return text.replace(CARD, (found, at: number) => {
    const digits = found.replace(/\D/g, "");
    return ISSUED.test(digits) && passesLuhn(digits) && !isInIban(text, at) ? `${MASK}${digits.slice(-4)}` : found;
  });
}

export function maskKnown(text: string, secrets: Iterable<string>): string {
  let masked = text;
  for (const secret of secrets) masked = masked.replaceAll(secret, MASK);
  return masked;
}
