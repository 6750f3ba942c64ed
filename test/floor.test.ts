import fc from "fast-check";
import { expect, test } from "vitest";
import { compileFloor, isStopped } from "../src/policy/floor.ts";
import { floorStops } from "../src/protocol/floor.ts";

// Nothing here makes a request: every address is only matched against rules.

const NAMES = ["shop.example", "www.shop.example", "a.www.shop.example", "xshop.example", "other.example", "nas"];
const LOCAL = ["localhost", "app.localhost", "a.app.localhost"];
const RANGES = ["10.0.0.0/8", "10.0.0.0/9", "10.64.0.0/13", "93.184.216.0/21", "93.184.216.32/27", "127.0.0.0/8"];
const ADDRESSES = ["10.0.0.0", "10.64.0.5", "93.184.216.34", "127.0.0.1", "[::1]", "[fd7a:115c:a1e0::5]"];
const PORTS = ["", "", ":80", ":443", ":8080", ":8931"];
const EDGES = [0, 1, 9, 10, 15, 16, 31, 32, 63, 64, 71, 72, 99, 100, 127, 128, 168, 216, 223, 224, 254, 255];

const one = (list) => fc.constantFrom(...list);
const joined = (...parts) => fc.tuple(...parts).map((all) => all.join(""));
const octet = fc.oneof(one(EDGES), fc.nat(255));
const ipv4 = fc.tuple(one([0, 8, 10, 93, 100, 127, 169, 172, 192, 198, 224, 255]), octet, octet, octet);
const host = fc.oneof(
  joined(one(["", "", "deep."]), one([...NAMES, ...LOCAL]), one(["", "", "."])),
  one([...ADDRESSES, "0.0.0.0", "100.64.0.1", "93.184.223.1", "93.184.216.64", "10.example", "10.0.0.1.example"]),
  one(["[::]", "[fe80::1]", "[fd00::1]", "[2606:4700::1]", "[2001:db8::1]", "[2001:4860::8]", "[2001::1]"]),
  ipv4.map((octets) => octets.join(".")),
);
const address = joined(
  one(["http://", "https://", "wss://"]),
  one(["", "", "www.shop.example:80@"]),
  host,
  one(PORTS),
  one(["/", "/x?next=http://www.shop.example:8080/"]),
);
const pattern = fc.oneof(
  joined(one(["", "", "*."]), one([...NAMES, ...LOCAL]), one(PORTS)),
  joined(one(ADDRESSES), one(PORTS)),
  one([...RANGES, "fd7a:115c:a1e0::/48", "2606:4700::/30"]),
);
const policy = fc.record({
  default: one(["allow", "ask", "deny"]),
  rules: fc.uniqueArray(fc.record({ pattern, rule: one(["allow", "confirm", "read-only", "deny"]) }), {
    maxLength: 6,
    selector: ({ pattern }) => pattern,
  }),
  once: fc.subarray(["other.example", "private localhost:8080", "private 10.64.0.5"]),
  ownPorts: fc.constant([8931]),
});
const limits = fc.record({ readOnly: fc.boolean(), sites: fc.array(pattern, { maxLength: 2 }) });

test("the floor stops exactly what the gate would not send by itself", () => {
  const seen = { true: 0, false: 0 };
  const agree = (policy, limits, ownerInControl, addresses) => {
    const floor = compileFloor(policy, limits, ownerInControl);
    for (const url of addresses.map((text) => new URL(text)))
      for (const kind of ["page", "read", "write"]) {
        const stopped = isStopped(kind, url.href, policy, limits, ownerInControl);
        seen[stopped]++;
        if (floorStops(floor, kind, url) !== stopped) throw new Error(`${kind} ${url}: the gate stops it: ${stopped}`);
      }
  };
  const addresses = fc.array(address, { minLength: 30, maxLength: 30 });
  fc.assert(fc.property(policy, limits, fc.boolean(), addresses, agree), { seed: 20311, numRuns: 150 });
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(3000);
});

test("thousands of rules need no more expressions than one does", () => {
  const expressions = (count) => {
    const rules = Array.from({ length: count }, (_, at) => ({ pattern: `*.site${at}.example`, rule: "deny" }));
    const floor = compileFloor({ default: "allow", rules, once: [], ownPorts: [] }, { readOnly: false, sites: [] });
    const stops = (host) => floorStops(floor, "read", new URL(`http://${host}site${count - 1}.example/`));
    expect([stops("www."), stops("")]).toEqual([true, false]);
    return floor.filter(({ regex }) => regex).length;
  };
  expect(expressions(2000)).toBe(expressions(1));
});
