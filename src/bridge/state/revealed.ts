import type { Login, Revealed } from "../../protocol/logins.ts";
import { spellingsOf } from "../../redact/spellings.ts";

/** Anything shorter turns up in ordinary text too often to be masked. */
const SHORTEST = 4;
const CODE_MS = 10 * 60_000;

/** The passwords and codes that a site may repeat. They are kept in memory, to be masked. */
export class RevealedSecrets {
  private readonly all = new Map<string, Revealed & { part: "password" | "code"; until: number }>();

  add(origin: string, part: "password" | "code", secret: string): void {
    const until = part === "code" ? Date.now() + CODE_MS : Number.POSITIVE_INFINITY;
    if (secret.length >= SHORTEST)
      this.all.set(`${origin} ${secret}`, {
        origin,
        part,
        until,
        spellings: part === "code" ? [secret] : spellingsOf(secret).filter(({ length }) => length >= SHORTEST),
      });
  }

  /** A site may have had these from the owner, or before the bridge started. */
  addStored({ logins = [] }: { logins?: Login[] }): void {
    for (const { origin, password } of logins) if (password) this.add(origin, "password", password);
  }

  list(part?: "password" | "code"): Revealed[] {
    for (const [key, { until }] of this.all) if (until < Date.now()) this.all.delete(key);
    return [...this.all.values()]
      .filter((one) => one.part === (part ?? one.part))
      .map(({ origin, spellings }) => ({ origin, spellings }));
  }

  spellings(part: "password" | "code"): string[] {
    return this.list(part).flatMap(({ spellings }) => spellings);
  }
}
