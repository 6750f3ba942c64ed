import { createHmac } from "node:crypto";
import fs from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { admit } from "../src/bridge/endpoint/gate.ts";
import { endsProperly } from "../src/downloads/ending.ts";
import { describeResponse, nameInDisposition } from "../src/downloads/response.ts";
import { BridgeError } from "../src/errors.ts";
import { safeName } from "../src/file-name.ts";
import { distrust, knownKeys } from "../src/pair/known-hosts.ts";
import { classify, parseAddress } from "../src/policy/address.ts";
import { canonicalPattern } from "../src/policy/pattern.ts";
import { judge, mayVisit } from "../src/policy/sites.ts";
import { formatRecord, parseRecord } from "../src/protocol/record.ts";
import { siteRulesSchema } from "../src/protocol/rules.ts";
import { SecretScanner } from "../src/redact/scanner.ts";
import { webAddress } from "../src/tools/web-address.ts";
import { formatState, parseState } from "../src/vault/state-file.ts";
import { diff } from "../src/view/diff.ts";
import { temporary } from "./support/processes.ts";

fc.configureGlobal({ seed: 20311, numRuns: 300 });
const always = (...parts) => fc.assert(fc.property(...parts));
const anyText = fc.oneof(fc.string(), fc.string({ unit: "binary" }));
const label = fc.stringMatching(/^[a-z][a-z0-9]{2,8}$/);
const byte = fc.nat(255);
const SECRET = "s".repeat(43);
const OPEN = { readOnly: false, sites: [] };
const policyOf = (rules) => ({
  default: "allow",
  rules: Object.entries(rules).map(([pattern, rule]) => ({ pattern, rule })),
  once: [],
  ownPorts: [],
});

/** The value, or undefined where it was refused with a proper error. */
function attempt(parse) {
  try {
    return parse();
  } catch (error) {
    expect(error).toBeInstanceOf(BridgeError);
    expect(error.message).not.toContain(SECRET);
  }
}

test("the gate admits exactly the right bearer, on /mcp, at a loopback host, with no Origin", () => {
  const or = (right) =>
    fc.oneof(
      fc.constant(right),
      anyText,
      anyText.map((more) => `${right}x${more}`),
    );
  always(
    or("127.0.0.1"),
    or("/mcp"),
    or(`Bearer ${SECRET}`),
    fc.option(anyText, { nil: undefined, freq: 2 }),
    (host, url, authorization, origin) => {
      const right =
        host === "127.0.0.1" && url === "/mcp" && authorization === `Bearer ${SECRET}` && origin === undefined;
      expect(
        "holder" in admit({ method: "POST", url, headers: { host, authorization, origin } }, [{ bearer: SECRET }]),
      ).toBe(right);
    },
  );
});

test("a damaged pairing record is refused without being quoted, and a wrapped one reads the same", () => {
  const pairing = {
    url: "http://127.0.0.1:8931/mcp",
    bridgeId: "b".repeat(43),
    bearer: SECRET,
    agent: "default",
    tools: ["core"],
  };
  const line = formatRecord(pairing);
  always(fc.nat(line.length - 2), anyText, (at, junk) => {
    expect(attempt(() => parseRecord(line.slice(0, at)))).toBeUndefined();
    expect(parseRecord(`\ufeff${line.slice(0, at)}\r\n${line.slice(at)}`)).toEqual(pairing);
    expect(attempt(() => parseRecord(line.slice(0, at) + junk + line.slice(at + 1)))?.url ?? pairing.url).toMatch(
      /^http:\/\/127\.0\.0\.1(:\d+)?\/mcp$/,
    );
  });
});

test("a state file with a piece missing never has fewer or looser rules", () => {
  const rules = { default: "deny", rules: [{ pattern: "bank.example", rule: "deny" }] };
  const text = formatState(rules);
  always(fc.nat(text.length), fc.nat(12), (at, length) => {
    expect(attempt(() => parseState("rules", text.slice(0, at), siteRulesSchema)) ?? rules).toEqual(rules);
    expect(
      attempt(() => parseState("rules", text.slice(0, at) + text.slice(at + length), siteRulesSchema)) ?? rules,
    ).toMatchObject({ default: "deny", rules: [{ rule: "deny" }] });
  });
});

test("known_hosts trusts a key only for its own host and port, and never once it is revoked", () => {
  always(
    label,
    fc.integer({ min: 23, max: 65_535 }),
    fc.uint8Array({ minLength: 8 }),
    anyText,
    fc.boolean(),
    (host, port, bytes, junk, hashed) => {
      const [key, name] = [Buffer.from(bytes), `[${host}]:${port}`];
      const shown = hashed
        ? `|1|c2FsdA==|${createHmac("sha1", "salt").update(name).digest("base64")}`
        : `other,${name}`;
      const text = `${junk}\r\n${shown} ssh-ed25519 ${key.toString("base64")} comment\r\n`;
      const verdict = (file, ...place) => distrust(knownKeys(file, ...place), key);
      expect(verdict(text, host.toUpperCase(), port)).toBeUndefined();
      for (const place of [
        [host, 22],
        [`x${host}`, port],
      ])
        expect(verdict(text, ...place)).toBeDefined();
      expect(verdict(`${text}@revoked * ssh-ed25519 ${key.toString("base64")}`, host, port)).toBe("is revoked");
      for (const line of [`*,!${name}`, "@cert-authority *"])
        expect(verdict(`${line} ssh-ed25519 ${key.toString("base64")}`, host, port)).toBeDefined();
    },
  );
});

test("any header gives a download a harmless name", () => {
  always(anyText, fc.constantFrom("", "filename=", 'filename="../', "filename*=UTF-8''"), (text, lead) => {
    const { name } = describeResponse("http://a.example/x", 200, [
      { name: "Content-Disposition", value: `attachment; ${lead}${text}` },
    ]);
    expect(name).toMatch(/^[^./\\\p{Cc}\u202e][^/\\\p{Cc}\u202e]*$/u);
    expect(name.isWellFormed() && Buffer.byteLength(safeName(text.repeat(40))) <= 200).toBe(true);
  });
});

test.each([
  [`attachment; filename="plain.csv"; filename*=UTF-8''%E5%A0%B1%E5%91%8A.csv`, "報告.csv"],
  ["attachment; filename*=iso-8859-1'de'M%E4rz.csv", "März.csv"],
  ['attachment; filename="say \\"hi\\"; now.txt"', 'say "hi"; now.txt'],
  ["attachment;filename=two words.pdf;", "two words.pdf"],
  ['attachment; filename="unclosed.csv', "unclosed.csv"],
  ['attachment; filename="=?UTF-8?B?0J7RgtGH0ZHRgi5jc3Y=?="', "Отчёт.csv"],
  [`attachment; filename="${Buffer.from("né.csv").toString("latin1")}"`, "né.csv"],
  [`attachment; filename*=bogus; filename="100%.csv"`, "100%.csv"],
])("%s names %s", (header, name) => expect(nameInDisposition(header)).toBe(name));

test("a diff is empty only for the same lines, and accounts for every line", () => {
  const lines = fc.array(
    fc.record({ key: fc.constantFrom("1", "2", "3"), text: fc.constantFrom("a", "b", "c", "d") }),
    { maxLength: 6 },
  );
  always(lines, lines, (before, after) => {
    const texts = before.map(({ text }) => text);
    for (const change of diff(before, after).filter((line) => /^[-+~] /.test(line))) {
      const [sign, first, , second] = change.split(" ");
      if (sign !== "+") expect(texts.splice(texts.indexOf(first), 1)).toEqual([first]);
      if (sign !== "-") texts.push(second ?? first);
    }
    expect(texts.sort()).toEqual(after.map(({ text }) => text).sort());
    expect(diff(before, before)).toEqual([]);
    if (String(before.map(({ text }) => text)) !== String(after.map(({ text }) => text)))
      expect(diff(before, after)).not.toEqual([]);
  });
  const [a, d] = ["a", "d"].map((text) => ({ key: "1", text }));
  expect(diff([a, { ...a }], [d, { ...a }])).toEqual(["~ a → d"]);
});

test("a secret is found however the stream is cut", () => {
  always(fc.nat(100), fc.integer({ min: 1, max: 120 }), fc.constantFrom("utf8", "utf16le"), (lead, step, encoding) => {
    const found = (secret) => {
      const [scanner, bytes] = [new SecretScanner([SECRET]), Buffer.from(`${"x".repeat(lead)}${secret}y`, encoding)];
      return Array.from({ length: Math.ceil(bytes.length / step) }, (_, n) =>
        scanner.finds(bytes.subarray(n * step, (n + 1) * step)),
      ).includes(true);
    };
    expect([found(SECRET), found(SECRET.slice(1))]).toEqual([true, false]);
  });
});

test("a private address is private in every spelling", () => {
  const inner = fc.oneof(
    fc.tuple(fc.constantFrom(10, 127), byte, byte, byte),
    fc.tuple(fc.constantFrom([192, 168], [169, 254], [172, 20], [100, 100]), byte, byte).map((parts) => parts.flat()),
  );
  always(inner, (bytes) => {
    const [number, dotted] = [Buffer.from(bytes).readUInt32BE(), bytes.join(".")];
    for (const host of [
      dotted,
      `${dotted}.`,
      number,
      `0x${number.toString(16)}`,
      bytes.map((one) => `0${one.toString(8)}`).join("."),
      `[::ffff:${dotted}]`,
      `[64:ff9b::${dotted}]`,
    ]) {
      expect(judge(policyOf({}), OPEN, `http://${host}/`)).toMatchObject({ rule: "ask", why: "private" });
      expect(judge(policyOf({ [`${bytes[0]}.0.0.0/8`]: "allow" }), OPEN, `http://${host}/`).rule).toBe("allow");
    }
    expect(judge(policyOf({}), OPEN, "https://public.example/", ["8.8.8.8", dotted]).why).toBe("private");
  });
  expect(
    ["::1", "0.0.0.0", "fd00:ec2::254", "fe80::1", "8.8.8.8", "2606:4700::1"].map((text) =>
      classify(parseAddress(text)),
    ),
  ).toEqual(["loopback", "loopback", "private", "private", "public", "public"]);
});

test("a pattern means the same however it is typed, covers its subdomains only, and the most specific wins", () => {
  always(label, label, anyText, (name, sub, junk) => {
    const domain = `${name}.example`;
    for (const typed of [` ${domain.toUpperCase()}. `, `https://user@${domain}/a?b#c`, `"${domain}"`])
      expect(canonicalPattern(typed)).toBe(domain);
    const policy = policyOf({
      [domain]: "deny",
      [`${sub}.${domain}`]: "confirm",
      [`*.${sub}.${domain}`]: "read-only",
      [`${domain}:8443`]: "allow",
    });
    const hosts = [
      `${domain}.`,
      `x${sub}.${domain}`,
      `${sub}.${domain}`,
      `a.${sub}.${domain}`,
      `${domain}:8443`,
      `x${domain}`,
      `${domain}.evil.example.org`,
    ];
    expect(hosts.map((host) => judge(policy, OPEN, `https://${host}/`).rule)).toEqual([
      "deny",
      "deny",
      "confirm",
      "read-only",
      "allow",
      "allow",
      "allow",
    ]);
    expect(mayVisit(judge(policy, { readOnly: true, sites: [domain] }, `https://${domain}/`))).toBe(false);
    const stored = attempt(() => canonicalPattern(junk));
    if (stored) expect(canonicalPattern(stored)).toBe(stored);
  });
  expect(canonicalPattern("Bücher.example")).toBe("xn--bcher-kva.example");
  for (const suffix of ["com", "*.co.uk", "github.io"]) expect(() => canonicalPattern(suffix)).toThrow("public suffix");
});

test("an address to open is http(s) or about:blank, whatever was typed", () => {
  always(fc.constantFrom("", "javascript:", " file:", "view-source:http://", "about:"), anyText, (lead, text) =>
    /^(https?:\/\/|about:blank$)/.test(attempt(() => webAddress(lead + text)) ?? "about:blank"),
  );
  expect(["example.com/a", "nas:5000", "10.0.0.1"].map(webAddress)).toEqual([
    "https://example.com/a",
    "http://nas:5000/",
    "http://10.0.0.1/",
  ]);
});

test("a gzip file is whole only with its last byte", async () => {
  const path = `${temporary()}/file`;
  const whole = gzipSync(Array.from({ length: 1500 }, (_, n) => n * n).join());
  const wholeAt = [];
  for (let bytes = whole.length - 1000; bytes <= whole.length; bytes++) {
    fs.writeFileSync(path, whole.subarray(0, bytes));
    if (await endsProperly({ path, bytes })) wholeAt.push(bytes);
  }
  expect(wholeAt).toEqual([whole.length]);
});
