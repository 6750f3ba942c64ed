import fc from "fast-check";
import { decodeDataUrl } from "../../src/downloads/data-url.ts";
import { nameInDisposition } from "../../src/downloads/response.ts";
import { parseChord } from "../../src/driver/input/keyboard.ts";
import { fieldsOf } from "../../src/driver/network/request-fields.ts";
import { bodyOf } from "../../src/driver/network/request-parts.ts";
import { BridgeError } from "../../src/errors.ts";
import { safeName } from "../../src/file-name.ts";
import { knownKeys } from "../../src/pair/known-hosts.ts";
import { NOTHING_ENTERED } from "../../src/policy/entered.ts";
import { canonicalPattern } from "../../src/policy/pattern.ts";
import { judge } from "../../src/policy/sites.ts";
import { writeIn } from "../../src/policy/writes.ts";
import { parseRecord } from "../../src/protocol/record.ts";
import { parseTarget } from "../../src/protocol/target.ts";
import { maskCards, namesSecretField } from "../../src/redact/mask.ts";
import { maskUrls } from "../../src/redact/urls.ts";
import { defuse, oneLine, unwrapPasted } from "../../src/text.ts";
import { forgive } from "../../src/tools/slips.ts";
import { webAddress } from "../../src/tools/web-address.ts";

const POLICY = { default: "allow", rules: [{ pattern: "*.bank.example", rule: "deny" }], once: [], ownPorts: [] };
const url = "https://shop.example/graphql";
const fieldsAs = (type) => (text) => {
  const postDataEntries = [{ bytes: Buffer.from(text).toString("base64") }];
  const body = bodyOf({ url, headers: { "content-type": type }, hasPostData: true, postDataEntries });
  return fieldsOf(body, { ...NOTHING_ENTERED, typed: ["typed"] });
};

/** What we wrote to read other people's text. */
export const PARSERS = {
  maskUrls,
  maskCards,
  oneLine,
  defuse,
  unwrapPasted,
  safeName,
  webAddress,
  canonicalPattern,
  parseRecord,
  parseTarget,
  parseChord,
  "hosts of requests": (text) =>
    URL.canParse(`http://${text}`) && judge(POLICY, { readOnly: false, sites: [] }, `http://${text}`).rule,
  "field names": (text) => namesSecretField([text, text]),
  "file names in headers": (text) => nameInDisposition(`attachment; filename${text}`),
  "data addresses": async (text) => (await decodeDataUrl(`data:${text}`))?.bytes.length,
  known_hosts: (text) => knownKeys(`${text} ssh-ed25519 AAAA`, "a".repeat(40), 22),
  "slips in arguments": (text) => forgive(text, { type: "array", items: { type: "string" } }) && true,
  "GraphQL bodies": (text) => writeIn({ method: "POST", url, body: JSON.stringify({ query: text }) }),
  "other bodies": (text) => writeIn({ method: "POST", url, body: text }),
  "JSON fields": fieldsAs("application/json"),
  "form fields": fieldsAs("application/x-www-form-urlencoded"),
  "multipart fields": fieldsAs("multipart/form-data; boundary=a"),
};

const PIECES = [
  ..."aA4e /\\.:;,@?&#=%\"'[]{}()<>*+-_\n\r\t\0é😀\ud800",
  ...'// %25 %3D ?a= =?UTF-8?B? ?= http:// query {a {"a": [e pass Ctrl --a xn-- button in'.split(" "),
];

/** Seeded texts of about this length, each a run of one short pattern or a nest of two. Those are what parsers choke on. */
export function hostileTexts(count, length) {
  const word = (minLength) =>
    fc.array(fc.constantFrom(...PIECES), { minLength, maxLength: 2 }).map((all) => all.join(""));
  const shapes = fc.sample(fc.tuple(word(0), word(1), word(0), word(0)), { seed: 20311, numRuns: count });
  return [
    ...PIECES.flatMap((piece) => [
      ["", piece, "", ""],
      ["a", piece, "!", ""],
    ]),
    ["", "[", "", "]"],
    ["", '{"a":', "1", "}"],
    ["", "{a", "", "}"],
    ...shapes,
  ].map(([lead, opening, middle, closing]) => {
    const times = length / (opening + closing).length;
    return lead + opening.repeat(times) + middle + closing.repeat(times);
  });
}

/** What a parser makes of a text. A proper refusal is an answer too. */
export async function answerOf(parse, text) {
  try {
    return await parse(text);
  } catch (error) {
    if (error instanceof BridgeError) return error.message;
    throw error;
  }
}
