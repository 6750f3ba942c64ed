import { createHash, createHmac, randomBytes } from "node:crypto";
import { z } from "zod";
import { randomSecret } from "../protocol/identity.ts";
import { StateFile } from "../vault/state-file.ts";
import type { DeviceRow } from "./backend.ts";
import { type Hello, STATEMENTS, xor } from "./handshake.ts";

const LINK_MS = 10 * 60_000;
const SIGNED_IN_MS = 30 * 24 * 3600_000;
const USE_SAVED_MS = 60_000;
const DEVICES_KEPT = 30;
export const API_CLIENT = "An API client";

const deviceSchema = z.strictObject({
  id: z.string(),
  name: z.string(),
  watchOnly: z.boolean(),
  since: z.string(),
  lastUse: z.string().optional(),
  digest: z.string(),
});
type Device = z.output<typeof deviceSchema>;

const digestOf = (secret: string): string => createHash("sha256").update(secret).digest("hex");
const sign = ({ digest }: Device, statement: string): Buffer => createHmac("sha256", digest).update(statement).digest();
const rowOf = ({ digest: _, ...row }: Device): DeviceRow => row;
const usedAt = ({ lastUse, since }: Device): number => Date.parse(lastUse ?? since);

export function deviceName(userAgent = ""): string {
  const system = /iPhone|iPad|Android|Mac|Windows|Linux/.exec(userAgent.replace("Linux; Android", "Android"))?.[0];
  const browser = ["Edg", "Firefox", "Chrome", "Safari"]
    .find((name) => userAgent.includes(name))
    ?.replace("Edg", "Edge");
  return [browser ?? "A browser", system].filter(Boolean).join(" on ");
}

/** Who may use the console. Only digests of their tokens are stored. */
export class Devices {
  private readonly file: StateFile<{ devices: Device[] }>;
  private devices: Device[];
  private readonly links = new Map<string, { watchOnly: boolean; until: number }>();
  private readonly run = randomSecret();

  /** `writeSoon` runs a write that must not fail its caller, and repeats it until the disk takes it. */
  constructor(
    path: string,
    private readonly writeSoon: (write: () => void) => void,
  ) {
    this.file = new StateFile(path, z.strictObject({ devices: z.array(deviceSchema) }));
    this.devices = this.file.find()?.devices ?? [];
  }

  private get valid(): Device[] {
    return this.devices.filter(({ since }) => Date.parse(since) > Date.now() - SIGNED_IN_MS);
  }

  list(): DeviceRow[] {
    return this.valid.map(rowOf);
  }

  has(id: string): boolean {
    return this.valid.some((device) => device.id === id);
  }

  hello(hint: string, origin: string, nonce: string): Hello | undefined {
    const { run } = this;
    const device = this.hinted(hint);
    return device && { run, proof: sign(device, STATEMENTS.proof(origin, nonce, run)).toString("hex") };
  }

  seal(id: string): string {
    const device = this.devices.find((one) => one.id === id);
    return device ? sign(device, STATEMENTS.seal(this.run)).toString("hex") : "";
  }

  /** The device of a token, or of the `hint.padded` that the page sends in its place. */
  use(credential: string): DeviceRow | undefined {
    const wanted = digestOf(this.tokenIn(credential));
    const device = this.valid.find(({ digest }) => digest === wanted);
    if (device && (!device.lastUse || usedAt(device) < Date.now() - USE_SAVED_MS)) {
      device.lastUse = new Date().toISOString();
      this.saveSoon();
    }
    return device && rowOf(device);
  }

  /** A code that lets one device in, once. */
  invite(watchOnly: boolean): string {
    const code = randomSecret();
    this.links.set(digestOf(code), { watchOnly, until: Date.now() + LINK_MS });
    return code;
  }

  /** Uses a code up. Returns what it grants. */
  redeem(code: string): { watchOnly: boolean } | undefined {
    const link = this.links.get(digestOf(code));
    this.links.delete(digestOf(code));
    return link && link.until > Date.now() ? link : undefined;
  }

  /** Returns the new device's token. Where there are too many, the one that was used longest ago goes. */
  add(kind: string, watchOnly: boolean): string {
    let name = kind;
    for (let count = 2; this.valid.some((other) => other.name === name); count++) name = `${kind} (${count})`;
    const token = randomSecret();
    const since = new Date().toISOString();
    const device = { id: randomBytes(4).toString("hex"), name, watchOnly, since, digest: digestOf(token) };
    const kept = this.valid.toSorted((a, b) => usedAt(b) - usedAt(a)).slice(0, DEVICES_KEPT - 1);
    this.save([...this.valid.filter((other) => kept.includes(other)), device]);
    return token;
  }

  /** For a link that is opened where a device is signed in. It never takes a right away, nor prolongs a greater one. */
  renew(id: string, watchOnly: boolean): void {
    const renewed = (device: Device) =>
      device.id === id && (device.watchOnly || !watchOnly)
        ? { ...device, watchOnly, since: new Date().toISOString() }
        : device;
    this.save(this.valid.map(renewed));
  }

  signOut(id: string): void {
    this.devices = this.valid.filter((device) => device.id !== id);
    this.saveSoon();
  }

  private hinted(hint: string): Device | undefined {
    return this.valid.find((device) => sign(device, STATEMENTS.hint).toString("hex") === hint);
  }

  private tokenIn(credential: string): string {
    const [hint = "", padded] = credential.split(".");
    const device = padded && this.hinted(hint);
    if (!device) return credential;
    const token = xor(Buffer.from(padded, "hex"), sign(device, STATEMENTS.pad(this.run)));
    return Buffer.from(token).toString("base64url");
  }

  private saveSoon(): void {
    this.writeSoon(() => this.save(this.devices));
  }

  private save(devices: Device[]): void {
    this.file.write({ devices });
    this.devices = devices;
  }
}
