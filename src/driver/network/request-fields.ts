import { type Body, fieldsIn, textOf } from "../../policy/body-fields.ts";
import { type Entered, spellingsOf, typedTest } from "../../policy/entered.ts";
import type { Fields, RequestQuestion } from "../../protocol/questions.ts";
import { MASK, maskCards, maskKnown } from "../../redact/mask.ts";
import { isSecretParameter, maskUrls } from "../../redact/urls.ts";
import { size, wholeCharacter } from "../../text.ts";

const SHOWN_AT_FIRST = 20;
/** A question travels with every status, so all its values together have this much room. */
const CHARACTERS = 200_000;
const MOST_FIELDS = 5000;
const SHORT_VALUE = 1000;

function shortened(text: string, room: number): string {
  return text.length > room ? `${text.slice(0, wholeCharacter(text, room))}… (${text.length} characters in all)` : text;
}

const JSON_STRING = /"([\w.-]{1,80})"(\s{0,9}:\s{0,9})"((?:[^"\\]|\\.){1,2000})"/g;

/** A body that is shown as it is may still have secrets in it, as a form or JSON would name them. */
function maskWhole(text: string): string {
  return maskUrls(`&${text}`)
    .slice(1)
    .replace(JSON_STRING, (whole, name, colon, value) =>
      isSecretParameter(name, value) ? `"${name}"${colon}"${MASK}"` : whole,
    );
}

function allFields(body: Body): Fields {
  const { bytes, whole } = body;
  const asText = () => (bytes.includes(0) ? `(${size(bytes.length)} that are not text)` : maskWhole(textOf(body)));
  const fields = fieldsIn(body) ?? (bytes.length ? [["body", asText()]] : []);
  return whole ? fields : [...fields, ["…", "a file, a stream or a large body, which cannot be shown"]];
}

/**
 * What a request would send, with what the agent typed first. It says where it leaves out. A value is masked by the field
 * that it came from, and by its name only where no field is known.
 */
export function fieldsOf(body: Body, entered: Entered): Pick<RequestQuestion, "fields" | "moreFields"> {
  const [wasTyped, secrets] = [typedTest(entered), spellingsOf(entered)];
  const all = allFields(body);
  const own = new Set(all.filter(([, value]) => wasTyped(value)));
  const ordered = [...own, ...all.filter((field) => !own.has(field))];
  // A token may happen to hold a short word that was typed.
  const isPlain = (name: string, value: string) =>
    entered.plainNames.includes(name) ||
    entered.typed.some((text) => text.trim().toLowerCase() === value.trim().toLowerCase());

  let room = CHARACTERS;
  const shown: Fields = [];
  for (const [name, value] of ordered.slice(0, MOST_FIELDS)) {
    if (room < 0) break;
    const isSecret = entered.secrets.includes(value) || (isSecretParameter(name, value) && !isPlain(name, value));
    // One long value leaves room for the others.
    const text = isSecret ? MASK : shortened(maskKnown(value, secrets), Math.max(SHORT_VALUE, room / 2));
    shown.push([shortened(maskKnown(name, secrets), 200), maskCards(isPlain(name, value) ? text : maskUrls(text))]);
    room -= Math.min(name.length, 200) + text.length;
  }
  if (ordered.length > shown.length) shown.push(["…", `${ordered.length - shown.length} more fields`]);
  const first = Math.max(own.size, SHOWN_AT_FIRST);
  return { fields: shown.slice(0, first), moreFields: shown.slice(first) };
}
