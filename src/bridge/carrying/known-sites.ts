import fs from "node:fs";
import { domainOf } from "../../policy/sites.ts";
import type { Cookies } from "../../protocol/driver.ts";
import { LineLog } from "../../vault/line-log.ts";
import { writePrivate } from "../../vault/private-files.ts";
import type { Store } from "../state/store.ts";

/**
 * - `owners`: the profile had cookies for it before any agent came, or agents used it before these were looked at.
 * - `personal`: it may show the owner's things, but nothing says that it may be told any.
 * - `unknown`: an agent's tab has been in touch with it, so its cookies prove nothing any more.
 */
export type Standing = "owners" | "personal" | "unknown";
const STANDINGS: Standing[] = ["unknown", "personal", "owners"];

/** A page can make up names without end. Past this many, cookies make no further site the owner's. */
const MOST_HOSTS = 100_000;
const NEVER_ROTATED = { fileBytes: Number.POSITIVE_INFINITY, keep: 0 };

/** How each site stood when an agent's tab first came in touch with it. A line holds a host and its standing, or what happened to its site. */
export class KnownSites {
  private readonly log: LineLog;
  private readonly visited = new Set<string>();
  private readonly hosts = new Set<string>();
  private readonly forgotten = new Set<string>();
  private readonly sites = new Map<string, Standing>();

  constructor(store: Store) {
    const file = store.root.path("sites.log");
    if (!fs.existsSync(file)) writePrivate(file, linesFromAudit(store).join(""));
    this.log = new LineLog(file, NEVER_ROTATED);
    for (const line of LineLog.lines(file)) {
      const [host = "", word] = line.trim().split(" ");
      this.learn(host, word);
    }
  }

  /** Throws where it cannot be stored, and then the host must not be contacted. */
  meet(url: string, cookies: Cookies): void {
    const { hostname } = new URL(url);
    if (this.hosts.has(hostname) || this.hosts.size >= MOST_HOSTS) return;
    this.note(hostname, this.standingOf(url, cookies) ?? "unknown");
  }

  notePersonal(url: string): void {
    if ((this.standingOf(url) ?? "unknown") === "unknown") this.note(new URL(url).hostname, "personal");
  }

  /** Returns whether this is the first time that an agent is shown a page of the site. */
  noteVisit(site: string): boolean {
    if (this.visited.has(site) || this.visited.size >= MOST_HOSTS) return false;
    this.note(site, "visited");
    return true;
  }

  /** Its pages may still be the owner's. Returns whether it was one of their sites. */
  forget(site: string): boolean {
    if (this.sites.get(site) !== "owners") return false;
    this.note(site, "forgotten");
    return true;
  }

  /** Undefined for a site that has not been met. `cookies` say what it would come to if it were met now. */
  standingOf(url: string, cookies?: Cookies): Standing | undefined {
    const known = this.sites.get(domainOf(url));
    if (!cookies || this.hosts.has(new URL(url).hostname) || known === "owners" || this.forgotten.has(domainOf(url)))
      return known;
    // Another host of the site may have set cookies for all of it, but none for this host alone.
    if (!(known ? cookies.ofHost : cookies.any)) return known;
    return this.hosts.size < MOST_HOSTS ? "owners" : "personal";
  }

  close(): void {
    this.log.close();
  }

  private note(host: string, word: Standing | "visited" | "forgotten"): void {
    this.log.append(`${host} ${word}`);
    this.learn(host, word);
  }

  private learn(host: string, word?: string): void {
    const site = domainOf(`http://${host}`);
    if (word === "visited") return void this.visited.add(site);
    if (word === "forgotten") {
      this.forgotten.add(site);
      this.sites.set(site, "personal");
      return;
    }
    const rank = (standing?: string) => (STANDINGS as unknown[]).indexOf(standing);
    this.hosts.add(host);
    this.sites.set(site, STANDINGS[Math.max(rank(word), rank(this.sites.get(site)))] ?? "unknown");
  }
}

/** The sites that agents used under an earlier release count as approved, so that routines keep running. */
function linesFromAudit({ audit }: Store): string[] {
  const entries = audit.read({
    events: ["page", "result", "write", "file", "first-visit"],
    limit: Number.POSITIVE_INFINITY,
  });
  const strangers = new Set(entries.filter(({ event }) => event === "first-visit").map(({ url }) => domainOf(url)));
  const hosts = new Set(entries.flatMap(({ url = "" }) => (url.startsWith("http") && URL.parse(url)?.hostname) || []));
  return [...hosts].map((host) => `${host} ${strangers.has(domainOf(`http://${host}`)) ? "unknown" : "owners"}\n`);
}
