import dns from "node:dns/promises";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Hosts } from "../src/driver/network/hosts.ts";
import { fieldsOf } from "../src/driver/network/request-fields.ts";
import { withoutLargeBody } from "../src/driver/transport/playwright/large-messages.ts";
import { rememberedAnswer } from "../src/policy/answers.ts";
import { decide } from "../src/policy/decide.ts";
import { NOTHING_ENTERED } from "../src/policy/entered.ts";
import { likenessOf, particularsOf, writeIn } from "../src/policy/writes.ts";
import { maskUrls } from "../src/redact/urls.ts";

fc.configureGlobal({ seed: 20311, numRuns: 3000 });
afterEach(() => vi.useRealTimers());

const ADDRESSES = {
  "shop.example": ["93.184.216.34"],
  "www.shop.example": ["93.184.216.34"],
  "api.shop.example": ["93.184.216.35"],
  "lan.shop.example": ["10.0.0.5"],
  "slow.shop.example": "unresolved",
  "other.example": ["198.18.0.9"],
  "10.0.0.9": [],
};
const RULES = ["allow", "confirm", "read-only", "deny"];
const address = fc.constantFrom(...Object.keys(ADDRESSES).map((host) => `https://${host}/x`));
const pattern = fc.constantFrom(...Object.keys(ADDRESSES), "*.shop.example", "10.0.0.0/8", "93.184.216.0/24");
const requests = fc
  .tuple(
    fc.constantFrom("page", "resource", "beacon", "socket"),
    address,
    fc.option(fc.tuple(address, address, fc.boolean())),
  )
  .map(([kind, url, from]) => ({
    kind,
    url,
    write: from
      ? { like: likenessOf("request", new URL(url)), from: from.slice(0, 2), background: from[2] }
      : undefined,
  }));
const circumstances = fc.record({
  policy: fc.record({
    default: fc.constantFrom("allow", "ask", "deny"),
    rules: fc.uniqueArray(fc.record({ pattern, rule: fc.constantFrom(...RULES) }), {
      maxLength: 4,
      selector: (one) => one.pattern,
    }),
    answers: fc.array(
      fc
        .tuple(address, fc.constantFrom("allow", "drop"))
        .map(([url, answer]) => ({ ...likenessOf("request", new URL(url)), answer })),
      { maxLength: 2 },
    ),
    once: fc.subarray(["shop.example", "private lan.shop.example"]),
    ownPorts: fc.constant([]),
  }),
  limits: fc.constant({ readOnly: false, sites: [] }),
  halted: fc.constant(false),
  ownerInControl: fc.constant(false),
  resolve: fc.constant((host) => ADDRESSES[host]),
});

/** Whatever `tighten` does, nothing leaves unasked that did not before. Some cases must show a difference. */
function neverPermitsMore(choice, tighten) {
  let stopped = 0;
  fc.assert(
    fc.property(requests, circumstances, choice, (request, now, chosen) => {
      const [before, after] = [now, tighten(now, chosen)].map((one) => decide(request, one).action === "send");
      stopped += before && !after;
      return before || !after;
    }),
  );
  expect(stopped).toBeGreaterThan(3);
}

const withRules = (now, rules) => ({ ...now, policy: { ...now.policy, rules } });

test("narrowing a grant never permits more", () =>
  neverPermitsMore(
    fc.record({ readOnly: fc.boolean(), sites: fc.array(pattern, { maxLength: 2 }) }),
    (now, limits) => ({ ...now, limits }),
  ));

test("pausing never permits more", () => neverPermitsMore(fc.constant(true), (now, halted) => ({ ...now, halted })));

test("making a rule stricter never permits more", () =>
  neverPermitsMore(fc.nat(3), (now, index) =>
    withRules(
      now,
      now.policy.rules.map((one, at) =>
        at === index ? { ...one, rule: RULES[RULES.indexOf(one.rule) + 1] ?? "deny" } : one,
      ),
    ),
  ));

test("adding a deny rule never permits more", () =>
  neverPermitsMore(pattern, (now, added) =>
    withRules(now, [...now.policy.rules.filter((one) => one.pattern !== added), { pattern: added, rule: "deny" }]),
  ));

test("a stricter default never permits more", () =>
  neverPermitsMore(fc.constant("deny"), (now, fallback) => ({ ...now, policy: { ...now.policy, default: fallback } })));

const OPEN = {
  policy: { default: "allow", rules: [], once: [], ownPorts: [] },
  limits: { readOnly: false, sites: [] },
};
const visiting = (url, resolve) => decide({ kind: "page", url }, { ...OPEN, resolve });

test("a decision that cannot be made is a refusal", () => {
  expect(visiting("https://shop.example/", () => [])).toEqual({ action: "send" });
  expect(visiting("https://shop.example/", () => null.boom)).toMatchObject({ action: "refuse", why: "fault" });
});

test("a slow lookup is waited for, and one that does not end is never taken for public", async () => {
  vi.useFakeTimers();
  const after = (ms, found) => new Promise((resolve) => setTimeout(resolve, ms, [{ address: found }]));
  const answers = {
    slow: () => after(3000, "10.0.0.5"),
    far: () => after(3000, "8.8.8.8"),
    stuck: () => after(60_000, "8.8.8.8"),
  };
  vi.spyOn(dns, "lookup").mockImplementation((host) => answers[host]());
  const hosts = new Hosts();
  const resolving = Promise.all(Object.keys(answers).map((host) => hosts.resolve(host)));
  await vi.advanceTimersByTimeAsync(10_000);
  await resolving;
  const actions = Object.keys(answers).map((host) => visiting(`http://${host}/`, (name) => hosts.known(name)).action);
  expect(actions).toEqual(["ask-site", "send", "refuse"]);
});

test.each([
  ['{"query":"{ me { name } }"}', false],
  ['[{"query":"query A { a }"},{"query":"query B { b }","variables":{}}]', false],
  ['{"query":"query A { a } mutation B { b }","operationName":"A"}', false],
  ["query { me }", false],
  ['{"query":"query A { a } mutation B { b }","operationName":"B"}', true],
  ['{"query":"query A { a } mutation B { b }"}', true],
  ['[{"query":"{ a }"},{"query":"mutation { b }"}]', true],
  ['{"query":"mutation { b }","query":"{ a }"}', true],
  ['{"query":"{ a }","amount":5}', true],
  ['{"query":"subscription { a }"}', true],
  ['{"operationName":"A","extensions":{"persistedQuery":{}}}', true],
  ['{"query":"tea"}', true],
  ["{}", true],
  ["[]", true],
  ["", true],
])("a POST of %s is a write: %s", (body, writes) => {
  expect(writeIn({ method: "POST", url: "https://shop.example/graphql", body }) !== undefined).toBe(writes);
});

test("a mutation in the address is a write, whatever the method or body says", () => {
  const [url, body] = ["https://shop.example/graphql?query=", '{"query":"{ a }"}'];
  expect(writeIn({ method: "GET", url: `${url}{a}` })).toBeUndefined();
  expect(writeIn({ method: "GET", url: `${url}mutation{pay}` })).toMatchObject({ operation: "{pay}" });
  expect(writeIn({ method: "POST", url: `${url}mutation{pay}`, body })).toBeDefined();
});

test("an address is masked where it holds a secret, however deep, and nowhere else", () => {
  const plain = "https://shop.example/?state=closed&key=PROJ-142&state=California&session=in_progress";
  expect(maskUrls(plain)).toBe(plain);
  for (let [depth, url] = [0, "https://id.example/?state=x8Hq2LmZ&code=QWERTY"]; depth <= 30; depth++) {
    expect(maskUrls(url)).not.toMatch(/x8Hq2LmZ|QWERTY/);
    url = `https://shop.example/?next=${encodeURIComponent(url)}`;
  }
});

const FORM = "application/x-www-form-urlencoded";
const posting = (body, type, charset) => ({ bytes: Buffer.from(body), whole: true, type, charset });

test("no field of a JSON body is left out of its question", () =>
  fc.assert(
    fc.property(
      fc.jsonValue(),
      fc.constantFrom("to", "__proto__", "constructor", "isLosslessNumber", ""),
      (value, key) => {
        const body = posting(`{"a":${JSON.stringify(value)},"${key}":{"b":"Mallory"}}`, "application/json");
        expect(JSON.stringify(fieldsOf(body, NOTHING_ENTERED))).toContain("Mallory");
      },
    ),
    { numRuns: 300 },
  ));

test("a question masks by the field, and reads a form in its own charset", () => {
  const entered = { typed: ["Köln", "X7Q2P9"], secrets: ["hunter 22"], plainNames: ["state"] };
  const form = "pw=hunter+22&auth2=u%3Ahunter+22&state=NRW-West1&key=a8Fq02Lx&code=X7Q2P9&ort=K%F6ln";
  expect(fieldsOf(posting(form, FORM, "windows-1252"), entered).fields).toEqual([
    ["code", "X7Q2P9"],
    ["ort", "Köln"],
    ["pw", "•••"],
    ["auth2", "u:•••"],
    ["state", "NRW-West1"],
    ["key", "•••"],
  ]);
  const multipart = Buffer.from(
    '--b\r\nContent-Disposition: form-data; name="n"\r\n\r\n\x93\x8c\r\n--b--\r\n',
    "latin1",
  );
  expect(fieldsOf(posting(multipart, "multipart/form-data; boundary=b", "shift_jis"), entered).fields).toEqual([
    ["n", "東"],
  ]);
});

/** A request is its path, a body, and headers. */
function likeOf([path, body = "", headers = {}], by = "agent") {
  const request = { method: "POST", url: `https://shop.example${path}`, headers, body };
  const type = /^[[{<]/.test(body) ? "text/plain" : FORM;
  return {
    ...writeIn(request),
    by,
    ...particularsOf(request, posting(body, type), { ...NOTHING_ENTERED, typed: ["delete", "Ann"] }),
  };
}
const answerTo = (like, answers) => rememberedAnswer({ answers }, like);
const persisted = (hash, id = 1) =>
  JSON.stringify({ variables: { id }, extensions: { persistedQuery: { sha256Hash: hash } } });

test.each([
  [["/?_task=mail&_action=refresh"], ["/?_task=mail&_action=delete"]],
  [
    ["/", "_method=patch&id=1"],
    ["/", "_method=delete&id=1"],
  ],
  [
    ["/", "action=delete"],
    ["/", "action=purge"],
  ],
  [
    ["/", "commit=Save+draft"],
    ["/", "commit=Delete+all"],
  ],
  [
    ["/", "save="],
    ["/", "save=&destroy="],
  ],
  [
    ["/", "x=1"],
    ["/", "x=2"],
  ],
  [
    ["/", "f=*"],
    ["/", "f=wipe"],
  ],
  [["/?save"], ["/?delete"]],
  [
    ["/", "f=get1790000000"],
    ["/", "f=drop1790000000"],
  ],
  [
    ["/", "", { "X-HTTP-Method-Override": "PATCH" }],
    ["/", "", { "X-HTTP-Method-Override": "DELETE" }],
  ],
  [["/"], ["/", "", { "X-Method-Override": "DELETE" }]],
  [
    ["/", "", { SOAPAction: "Get" }],
    ["/", "", { SOAPAction: "Drop" }],
  ],
  [
    ["/", "", { "Next-Action": "7f0a" }],
    ["/", "", { "Next-Action": "7f0b" }],
  ],
  [
    ["/", "<call>get</call>"],
    ["/", "<call>drop</call>"],
  ],
  [
    ["/graphql", persisted("a".repeat(64))],
    ["/graphql", persisted("b".repeat(64))],
  ],
  [
    ["/graphql", "doc_id=1700000001&variables={}"],
    ["/graphql", "doc_id=1700000002&variables={}"],
  ],
  [
    ["/graphql", '{"id":"1","variables":{}}'],
    ["/graphql", '{"id":"2","variables":{}}'],
  ],
  [
    ["/graphql", '{"query":"mutation { admin { ping } }"}'],
    ["/graphql", '{"query":"mutation { admin { wipe } }"}'],
  ],
  [[`/graphql/${"a1".repeat(32)}`], [`/graphql/${"b2".repeat(32)}`]],
  [["/api/saveMessageV2"], ["/api/deleteMessageV2"]],
  [
    ["/", 'data={"op":"get"}'],
    ["/", 'data={"op":"drop"}'],
  ],
  [
    ["/", '[{"op":"get"}]'],
    ["/", '[{"op":"get"},{"op":"drop"}]'],
  ],
])("an answer for %j does not cover %j", (first, second) => {
  const answers = [{ ...likeOf(first), answer: "allow" }];
  expect([first, second].map((request) => answerTo(likeOf(request), answers))).toEqual(["allow", undefined]);
});

test.each([
  [
    ["/?_action=refresh", "_uids=1:5&_last=1790000000&_unlock=loading1790000000123&_token=a1"],
    ["/?_action=refresh", "_uids=&_last=1790000060&_unlock=loading1790000060456&_token=b2"],
  ],
  [
    ["/notes/17", '{"text":"One","to":"Ann","id":1}'],
    ["/notes/18", '{"text":"Two","to":"Bob","id":2}'],
  ],
  [
    ["/graphql", persisted("a".repeat(64), 1)],
    ["/graphql", persisted("a".repeat(64), 2)],
  ],
])("an answer for %j covers %j, unless the page sends that by itself", (first, second) => {
  const answers = [{ ...likeOf(first), answer: "allow" }];
  expect(["agent", "page"].map((by) => answerTo(likeOf(second, by), answers))).toEqual(["allow", undefined]);
});

test("an earlier release's answer allows only what names no operation, and drops all that it did", () => {
  const old = { kind: "request", site: "shop.example", method: "POST", path: "/" };
  const likes = [["/", "text=Hello"], ["/?_action=delete"]].map((request) => likeOf(request));
  expect(likes.map((like) => answerTo(like, [{ ...old, answer: "allow" }]))).toEqual(["allow", undefined]);
  expect(likes.map((like) => answerTo(like, [{ ...old, answer: "drop" }]))).toEqual(["drop", "drop"]);
});

test("a large body is cut from its event, and nothing else is", () => {
  const request = {
    headers: { a: '"postData":"' },
    postData: '\\"\u0001'.repeat(2e6),
    postDataEntries: [{ bytes: "QQ==" }, { bytes: "A".repeat(5e6) }],
    url: "http://x/",
  };
  const event = (changes) => ({ method: "Fetch.requestPaused", params: { request: { ...request, ...changes } } });
  expect(JSON.parse(withoutLargeBody(Buffer.from(JSON.stringify(event()))))).toEqual(
    event({ postData: "", postDataEntries: [{ bytes: "QQ==" }, { bytes: "" }] }),
  );
});
