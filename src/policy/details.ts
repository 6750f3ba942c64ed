import { createHash } from "node:crypto";
import type { Fields } from "../protocol/questions.ts";
import { maskCards, namesSecret } from "../redact/mask.ts";
import { maskUrls } from "../redact/urls.ts";
import { ANY } from "./answers.ts";
import { jsonFields } from "./body-fields.ts";
import { type Entered, spellingsOf, typedTest } from "./entered.ts";

// An answer for good is keyed on every name in a request, and on every value that is not plainly data. The owner is shown
// the result, and a mistake in these lists leaves a value in, which only makes the answer narrower.

/** Under these names a value may choose the operation, whoever entered it. */
const CHOOSING =
  /\b(action|act|op|operation|cmd|command|method|verb|task|do|mode|type|kind|fn|func|function|procedure|rpc|event|intent|submit|commit|target|route|query|mutation|hash|doc id|document id|graphql|persisted)\b/;
/** Under these, a value with a digit in it is a record, a count or a time. */
const COUNTING =
  /(^| )(u?u?ids?|pk|ref|count|offset|page|limit|size|version|rev|revision|seq|sequence|nonce|rand|random|time|timestamp|ts|date|since|last|cursor)$|^$/;
/** Under these, any value is content. */
const WRITING = /(^| )(text|body|content|html|title|subject|description|comment|note|draft)$/;
const TIME = /(?<!\d)1\d{9}(\d{3})?(\.\d+)?(?!\d)|\d{4}-\d\d-\d\dT[\d:.+Z-]+/g;
const DIGEST = /^#[\da-f]{16}$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const LONGEST_VALUE = 60;

/** The last part of a name such as `variables.input.docId`, as words. */
const wordsOf = (name: string): string =>
  (/[^.[\]]*(?=(\.\d+|\[\d*\])*\]?$)/.exec(name.slice(-200))?.[0] ?? "")
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .replace(/[^a-z\d]+/gi, " ")
    .trim()
    .toLowerCase();

export const mayChoose = (name: string): boolean => CHOOSING.test(wordsOf(name));
export const digestOf = (text: string | Buffer): string =>
  `#${createHash("sha256").update(text).digest("hex").slice(0, 16)}`;

const isVariable = (name: string): boolean => /(^|\.)variables(\.|$)/.test(name);

/** Whether a field names a stored GraphQL document, as Apollo, Relay and their like do. */
export function isPersistedId([name]: Fields[number], all: Fields): boolean {
  if (isVariable(name)) return false;
  if (/^(sha256 hash|doc id|document id|query (id|hash))$/.test(wordsOf(name))) return true;
  return /^\??(\d+\.)?id$/.test(name) && all.some(([other]) => isVariable(other.replace("?", "")));
}

/** A path with a `*` for each part that is a record's id. */
export function pathOf({ pathname }: URL): string {
  const parts = pathname.split("/");
  const isId = (part: string, before = "") =>
    (/^(\d+|[\da-f]{24})$/.test(part) || UUID.test(part)) &&
    !mayChoose(before) &&
    !/^(queries|operations|actions)$/.test(before);
  const path = parts.map((part, at) => (isId(part, parts[at - 1]) ? ANY : part.replaceAll(ANY, "%2A"))).join("/");
  return path.length > 300 ? path.slice(0, 280) + digestOf(path) : path;
}

/** A field that holds JSON is looked into. */
export const expanded = (fields: Fields): Fields =>
  fields.flatMap(([name, value]) => (/^[[{]./s.test(value) && jsonFields(value, name)) || [[name, value]]);

/** Each field as `name=value`, with a `*` for data. No secret is kept, and of a long value only a digest. */
export function detailsOf(fields: Fields, entered: Entered): string[] {
  const [wasTyped, secrets] = [typedTest(entered), spellingsOf(entered)];
  const isExact = (field: Fields[number]) =>
    isPersistedId(field, fields) || mayChoose(field[0]) || DIGEST.test(field[1]);
  const isData = (field: Fields[number]): boolean => {
    const [name, value] = field;
    const words = wordsOf(name);
    if (entered.secrets.includes(value) || namesSecret(words)) return true;
    if (isExact(field)) return false;
    if (WRITING.test(words) || value.startsWith("(file ")) return true;
    if ((COUNTING.test(words) || isVariable(name)) && (/^[\d\s.,:*-]*$/.test(value) || UUID.test(value))) return true;
    if (/(^| )u?u?ids?$/.test(words) && /\d/.test(value)) return true;
    return wasTyped(value) || secrets.some((secret) => value.includes(secret));
  };
  const spelled = (value: string): string => {
    const isPlain = value.length <= LONGEST_VALUE && value !== ANY && maskCards(maskUrls(value)) === value;
    return isPlain && !secrets.some((secret) => value.includes(secret)) ? value : digestOf(value);
  };
  const kept = (field: Fields[number]) => spelled(isExact(field) ? field[1] : field[1].replace(TIME, "(time)"));
  const named = (name: string) => spelled(name.replace(/(?<=^|[.[])\d+(?=$|[.\]])/g, "n").replaceAll("=", "%3D"));
  return [...new Set(fields.map((field) => `${named(field[0])}=${isData(field) ? ANY : kept(field)}`))].sort();
}
