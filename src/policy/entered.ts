/** What is known of a page's fields, for telling what the values in its requests are. */
export interface Entered {
  /** What the agent has typed or chosen. */
  typed: string[];
  /** What the fields for passwords, codes and cards have held. */
  secrets: string[];
  /** The names of the fields that anyone at the screen can read. */
  plainNames: string[];
}

export const NOTHING_ENTERED: Entered = { typed: [], secrets: [], plainNames: [] };

const COMPARED = 1000;

/** Pages reformat what is typed, so only letters and digits are compared. */
const essence = (text: string): string =>
  text
    .slice(0, COMPARED)
    .replace(/[^\p{L}\p{N}]/gu, "")
    .toLowerCase();

/** The test of whether a value holds something that the agent has typed. */
export function typedTest({ typed }: Entered): (value: string) => boolean {
  const entered = typed.map(essence).filter(Boolean);
  return (value) => {
    const sent = essence(value);
    // An amount may have gained its cents.
    return entered.some((text) => sent === text || sent === `${text}00` || (text.length > 3 && sent.includes(text)));
  };
}

/** Each secret as a request may spell it. A very short one is found only as a whole value. */
export function spellingsOf({ secrets }: Entered): string[] {
  const spell = (secret: string) => [
    secret,
    new URLSearchParams({ "": secret }).toString().slice(1),
    encodeURIComponent(secret.toWellFormed()),
    JSON.stringify(secret).slice(1, -1),
    Buffer.from(secret).toString("base64"),
  ];
  return [...new Set(secrets.filter(({ length }) => length > 3).flatMap(spell))].sort((a, b) => b.length - a.length);
}
