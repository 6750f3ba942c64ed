import { anyOf, WORD_EDGE } from "../vocabulary.ts";

/** A time of day or a running time. */
const CLOCK = String.raw`(?<!\d)\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?!\d)`;
const span = (...units: string[]) => String.raw`(?<!\d)\d+ ?(?:${units.join("|")})${WORD_EDGE}`;
const TIMES = new RegExp(`${CLOCK}|${span(anyOf("seconds"), anyOf("minutes"))}`, "giu");
const MINUTES = new RegExp(span(anyOf("minutes")), "iu");
const ANY_TIME = new RegExp(`${CLOCK}|${span(anyOf("seconds"), anyOf("minutes"), anyOf("longer"))}`, "iu");

export const tellsTime = (text: string): boolean => ANY_TIME.test(text);

export const withoutTimes = (text: string): string => text.replace(TIMES, "…");

function ticked(before: string, after: string, seconds: number): boolean {
  const amount = (time: string) =>
    time
      .replace(",", ".")
      .split(":")
      .reduce((sum, part) => sum * 60 + Number.parseFloat(part), 0);
  const step = Math.abs(amount(after) - amount(before));
  const inMinutes = step <= Math.ceil(seconds / 60);
  if (MINUTES.test(after)) return step === 0 || (inMinutes && seconds > 20);
  return step === 0 || Math.abs(step - seconds) <= 1.5 || (/^\d+:\d\d$/.test(after) && inMinutes);
}

/** Whether two texts differ only as a clock or a countdown would after this many seconds. */
export function onlyTicked(before: string, after: string, seconds: number): boolean {
  if (withoutTimes(before) !== withoutTimes(after)) return false;
  const earlier = before.match(TIMES) ?? [];
  return (after.match(TIMES) ?? []).every((time, at) => ticked(earlier[at] ?? "", time, seconds));
}
