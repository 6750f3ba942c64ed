import { getOperationAST, Kind, parse as parseGraphql, print, visit } from "graphql";
import { parse as parseJson } from "lossless-json";
import type { Fields } from "../protocol/questions.ts";
import type { Likeness } from "../protocol/rules.ts";
import { UNSEEN_BODY } from "./answers.ts";
import { attempt, type Body, fieldsIn } from "./body-fields.ts";
import { detailsOf, digestOf, expanded, isPersistedId, mayChoose, pathOf } from "./details.ts";
import { type Entered, NOTHING_ENTERED } from "./entered.ts";

export interface OutgoingRequest {
  method: string;
  url: string;
  headers?: Record<string, string>;
  /** Undefined where there is none, or it is not at hand whole. */
  body?: string;
}

/** A longer body is not looked into, and so stays a write. */
export const EXAMINED_BYTES = 1024 * 1024;
const READ_METHODS = new Set(["GET", "HEAD", "OPTIONS"]);
const GRAPHQL_KEYS = new Set(["query", "operationName", "variables", "extensions"]);
const QUERY = /(^|[.?])query$/;
/** A request with more details than this is keyed on their digest. */
const MOST_DETAILS = 200;

interface Operation {
  reads: boolean;
  name?: string;
}

const documentOf = (source: string) => attempt(() => parseGraphql(source, { maxTokens: 50_000, noLocation: true }));

/** Its name is that of its first-level fields too, since a page can call any operation by any name. */
function graphqlOperation(source: string, operationName?: string): (Operation & { mutates: boolean }) | undefined {
  const document = documentOf(source);
  const operation = document && getOperationAST(document, operationName);
  if (!operation) return undefined;
  const fields = operation.selectionSet.selections.map((one) => ("name" in one ? one.name.value : "…"));
  const name = [operation.name?.value, `{${[...new Set(fields)].join(" ")}}`].filter(Boolean).join(" ");
  return { reads: operation.operation === "query", mutates: operation.operation === "mutation", name };
}

function operationOf(message: unknown): Operation {
  const { query, operationName, method } = Object(message);
  const given = typeof operationName === "string" ? operationName : undefined;
  const operation = typeof query === "string" ? graphqlOperation(query, given) : undefined;
  if (!operation) return { reads: false, name: given ?? (typeof method === "string" ? method : undefined) };
  return { ...operation, reads: operation.reads && Object.keys(Object(message)).every((key) => GRAPHQL_KEYS.has(key)) };
}

/** The GraphQL or JSON-RPC calls in a body. This parser refuses a key that is given twice, which servers read differently. */
function operationsIn(body: string): Operation[] {
  const json = attempt(() => parseJson(body));
  return json === undefined ? [graphqlOperation(body) ?? { reads: false }] : [json].flat().map(operationOf);
}

export const likenessOf = (kind: Likeness["kind"], url: URL): Likeness => ({ kind, site: url.host, path: pathOf(url) });

/** The headers with which a request can choose its operation, such as `X-HTTP-Method-Override` and `SOAPAction`. */
function choosingHeaders(headers: Record<string, string> = {}): Fields {
  return Object.entries(headers).flatMap(([given, value]): Fields => {
    const name = given.toLowerCase();
    if (name === "content-type")
      return [...value.matchAll(/action="?([^";]*)/gi)].map(([, action = ""]) => ["header action", action]);
    const chooses = mayChoose(name) || /action|^x-(original|rewrite)-ur[il]$/.test(name);
    return chooses && !name.startsWith("sec-") ? [[`header ${name}`, value]] : [];
  });
}

/** Where and by what name a write is sent. Undefined where it only reads. What cannot be told is a write. */
export function writeIn({ method, url, headers, body }: OutgoingRequest): Likeness | undefined {
  if (READ_METHODS.has(method) && !url.includes("query=")) return undefined;
  const address = new URL(url);
  const [query, operationName] = ["query", "operationName"].map((key) => address.searchParams.get(key) ?? undefined);
  const inAddress = query === undefined ? undefined : graphqlOperation(query, operationName);
  if (READ_METHODS.has(method) && (!inAddress?.mutates || method === "OPTIONS")) return undefined;

  const operations = body && body.length <= EXAMINED_BYTES ? operationsIn(body) : [];
  // Some servers prefer what the address or a header says to the body.
  const overridden =
    query !== undefined ||
    (operationName && !operations[0]?.name?.startsWith(`${operationName} `)) ||
    [...address.searchParams, ...choosingHeaders(headers)].some(([name]) => /method/i.test(name));
  if (method === "POST" && operations.length && operations.every(({ reads }) => reads) && !overridden) return undefined;
  const names = [...new Set([inAddress, ...operations].flatMap((one) => one?.name ?? []))].join(", ");
  return { ...likenessOf("request", address), method, operation: names.slice(0, 300) || undefined };
}

/** A GraphQL document without the numbers that are written into it. */
function shapeOf(source: string): string {
  const document = source.includes("{") && documentOf(source);
  const zero = () => ({ kind: Kind.INT, value: "0" });
  return document ? digestOf(print(visit(document, { IntValue: zero, FloatValue: zero }))) : source;
}

/** All else in a write that could name its operation: in its address, its headers and its body. */
export function particularsOf(
  { url, headers }: OutgoingRequest,
  body: Body,
  entered: Entered = NOTHING_ENTERED,
): Pick<Likeness, "details" | "persisted"> {
  const parsed = fieldsIn(body);
  // A lone JSON value has no name to go by.
  const isOpaque = !parsed || (parsed.length === 1 && parsed[0]?.[0] === "body" && !body.bytes.includes("body"));
  const inBody = isOpaque ? body.whole && ([["body", digestOf(body.bytes)]] satisfies Fields) : parsed;
  const inAddress: Fields = [...new URL(url).searchParams].map(([name, value]) => [`?${name}`, value]);
  const given = expanded([...inAddress, ...choosingHeaders(headers), ...(inBody || [])]);
  const fields: Fields = given.map(([name, value]) => [name, QUERY.test(name) ? shapeOf(value) : value]);
  const all = detailsOf(fields, entered);
  const details = all.length > MOST_DETAILS ? [`fields=${digestOf(all.join("\n"))}`] : all;
  if (!inBody) return { details: [...details, UNSEEN_BODY] };
  return { details, persisted: persistedIn(fields) };
}

/** What names a stored GraphQL document, along with whatever else outside its variables could choose the operation. */
function persistedIn(fields: Fields): string | undefined {
  const ids = fields.filter((field) => isPersistedId(field, fields));
  if (!ids.length || fields.some(([name]) => QUERY.test(name))) return undefined;
  const others = fields.filter(
    (field) => !ids.includes(field) && mayChoose(field[0]) && !field[0].includes("variables."),
  );
  const named = ids.map(([name, value]) => `${name}=${value.length > 64 ? digestOf(value) : value}`);
  return [...named, ...detailsOf(others, NOTHING_ENTERED)].join(", ");
}
