import { Secret, TOTP, URI } from "otpauth";
import { misuse } from "../../../errors.ts";
import { unwrapPasted } from "../../../text.ts";
import { sleep } from "../../../waiting.ts";

/** A code with less life left might run out on its way. */
const MARGIN_MS = 3000;
/** Every usual period is a multiple of this. */
const PERIOD_MS = 30_000;
const STEAM_LETTERS = "23456789BCDFGHJKMNPQRTVWXY";
/** As Bitwarden, Aegis and KeePassXC write a seed of Steam's. */
const STEAM = /^steam:\/\/|^otpauth:\/\/steam\/|[?&]encoder=steam\b/i;

function parseSeed(text: string): TOTP | undefined {
  const fromBase32 = (key: string, issuer?: string) =>
    new TOTP({ issuer, secret: Secret.fromBase32(key.replace(/[\s-]/g, "")) });
  try {
    const otp = STEAM.test(text)
      ? fromBase32(
          /^otpauth:/i.test(text) ? (new URL(text).searchParams.get("secret") ?? "") : text.replace(STEAM, ""),
          "Steam",
        )
      : /^otpauth:/i.test(text)
        ? URI.parse(text)
        : fromBase32(text);
    if (!(otp instanceof TOTP) || otp.secret.bytes.length < 10) return undefined;
    return (isSteam(otp) || (otp.digits >= 6 && otp.digits <= 10)) && otp.generate() ? otp : undefined;
  } catch {
    // The library's message would quote the seed.
    return undefined;
  }
}

const isSteam = ({ issuer }: TOTP): boolean => issuer.toLowerCase() === "steam";

/** Steam writes the same number as five letters and digits, lowest first. Ten digits hold the whole number. */
function codeOf(totp: TOTP): string {
  if (!isSteam(totp)) return totp.generate();
  const number = Number(TOTP.generate({ secret: totp.secret, digits: 10 }));
  const base = STEAM_LETTERS.length;
  return Array.from({ length: 5 }, (_, place) => STEAM_LETTERS[Math.floor(number / base ** place) % base]).join("");
}

/** A seed in base32 or an `otpauth://` address, as the address that is stored. */
export function canonicalSeed(typed: string): string {
  const totp = parseSeed(unwrapPasted(typed));
  if (totp) return totp.toString();
  throw misuse(
    "That is no seed for time-based codes.",
    "Give the base32 key that the site shows beside its QR code, or an otpauth://totp address.",
  );
}

/** The current code, or the next where this one is `spent` or about to end. Undefined if that takes over `ms`. */
export async function freshCode(seed: string, spent: string | undefined, ms: number): Promise<string | undefined> {
  const totp = URI.parse(seed) as TOTP;
  const left = totp.remaining();
  const wait = left < MARGIN_MS || codeOf(totp) === spent ? left + 50 : 0;
  await sleep(Math.min(wait, ms));
  return wait > ms ? undefined : codeOf(totp);
}

/** A command's code, asked for again in each new period while it is the `spent` one. Undefined if that takes over `ms`. */
export async function unspentCode(
  run: (ms: number) => Promise<string>,
  spent: string | undefined,
  ms: number,
): Promise<string | undefined> {
  for (const deadline = Date.now() + ms; ; ) {
    const code = await run(deadline - Date.now());
    if (code !== spent) return code;
    const [wait, left] = [PERIOD_MS - (Date.now() % PERIOD_MS) + 50, deadline - Date.now() - MARGIN_MS];
    await sleep(Math.min(wait, left));
    if (wait > left) return undefined;
  }
}
