import ipaddr from "ipaddr.js";

export type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Where an IPv6 address carries an IPv4 one that a gateway would deliver to: the range, and the offset of its bytes. */
const CARRIERS: Array<[string, number]> = [
  ["::ffff:0:0/96", 12],
  ["::ffff:0:0:0/96", 12],
  ["64:ff9b::/96", 12],
  ["2002::/16", 2],
];

/** An address in any spelling (`0x7f.1`, `2130706433`, `[::ffff:7f00:1]`), or undefined for a name. */
export function parseAddress(host: string): Address | undefined {
  const bare = host.replace(/^\[(.*)\]$/, "$1");
  if (!/:|(^|\.)\d\w*$/.test(bare) || !ipaddr.isValid(bare)) return undefined;
  const address = ipaddr.parse(bare);
  if (address.kind() === "ipv4") return address;
  const offset = CARRIERS.find(([range]) => address.match(ipaddr.parseCIDR(range)))?.[1];
  return offset === undefined ? address : ipaddr.fromByteArray(address.toByteArray().slice(offset, offset + 4));
}

const parsedRanges = new Map<string, [Address, number]>();

export function inRange(address: Address, range: string): boolean {
  const parsed = parsedRanges.get(range) ?? ipaddr.parseCIDR(range);
  parsedRanges.set(range, parsed);
  return parsed[0].kind() === address.kind() && address.match(parsed);
}

/**
 * What is not plainly on the public internet: IANA's special-purpose ranges, all of IPv6 but its global unicast, and
 * Azure's host agent, which is a metadata service at a public address.
 */
export const PRIVATE_RANGES = [
  ...["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16"],
  ...["192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24"],
  ...["224.0.0.0/3", "168.63.129.16/32"],
  ...["::/3", "4000::/2", "8000::/1", "2001::/23", "2001:db8::/32", "3fff::/20"],
];

/** A fake-IP proxy, such as Clash or Surge, resolves every public name into this range. */
const FAKE_IP = "198.18.0.0/15";

export const isFakeIp = (address: Address): boolean => inRange(address, FAKE_IP);

export type AddressClass = "public" | "private" | "loopback";

export function classify(address: Address): AddressClass {
  const range = address.range();
  if (range === "loopback" || range === "unspecified") return "loopback";
  return PRIVATE_RANGES.some((one) => inRange(address, one)) ? "private" : "public";
}

/** Chrome answers these names itself, whatever DNS says. */
export function isLocalhostName(host: string): boolean {
  return host === "localhost" || host.endsWith(".localhost");
}
