// What a field is for.
import type { Control } from "./surroundings.ts";
import { says } from "./vocabulary.ts";

export const isCard = ({ autocomplete, label, marks }: Control): boolean =>
  /\bcc-/.test(autocomplete) || says("card", label, marks);

const takesAddress = ({ type, autocomplete }: Control): boolean =>
  type === "email" || /username|email|\btel\b/.test(autocomplete);

/** One of a row of boxes that each take one character. */
export const isCodeBox = ({ maxLength }: Control): boolean => maxLength === 1;

/** Whether it says that it takes a one-time code. One that hides what is typed and is called a password takes that. */
export function isCode(field: Control): boolean {
  const { kind, masked, autocomplete, label, marks } = field;
  if (kind !== "field" || takesAddress(field) || isCard(field) || isCaptchaField(field)) return false;
  const onlyOnce = /one.?time|einmal|одноразов|ワンタイム/i.test(label);
  if (masked && says("password", label) && !onlyOnce) return false;
  if (autocomplete === "one-time-code") return true;
  return says("oneTimeCode", label, marks) && !says("otherCode", label, marks) && !says("name", label);
}

/**
 * Whether it could take one, where it is all that a page asks for. Many languages call a password a code, so a field
 * that hides what is typed can only once the password has been given, in a field with another label.
 */
export function mayBeCode(field: Control, passwordLabel?: string): boolean {
  if (field.masked && (passwordLabel ?? field.label) === field.label) return false;
  const { kind, masked, numeric, maxLength = 0, label, marks } = field;
  if (kind !== "field" || takesAddress(field) || isCard(field) || says("otherCode", label, marks)) return false;
  if (isCaptchaField(field) || (masked && says("password", label))) return false;
  const sixDigits = Boolean(numeric) && maxLength >= 6 && maxLength <= 8;
  return masked ? says("code", label) : sixDigits || says("code", label, marks);
}

export const isPasswordField = (field: Control): boolean =>
  field.kind === "field" && Boolean(field.masked) && !isCodeBox(field) && !isCode(field);

/** How surely a field takes the user name. At 0 only its place says so. */
export function nameLikelihood({ type, autocomplete, label, marks }: Control): number {
  if (/username/.test(autocomplete)) return 4;
  if (type === "email" || /email/.test(autocomplete)) return 3;
  return says("name", label) ? 2 : says("name", marks) ? 1 : 0;
}

/** A "verification code" beside a picture is the text of that picture. */
export const isCaptchaField = ({ label, marks, pictured, autocomplete }: Control): boolean =>
  says("captcha", label, marks) ||
  (Boolean(pictured) && says("code", label, marks) && !/one-time-code|\bt?otp|2fa/i.test(`${autocomplete} ${marks}`));
