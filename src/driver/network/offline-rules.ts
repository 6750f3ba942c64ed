import { messageOf } from "../../errors.ts";
import type { Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { within } from "../../waiting.ts";
import { oldChrome } from "./chrome-version.ts";

/** A request for this path, on any origin, fails inside Chrome. */
export const HELD_PATH = "/.pikobot-held";

const UNTHROTTLED = { latency: 0, downloadThroughput: -1, uploadThroughput: -1 };
const literally = (text: string): string => text.replace(/[+*?:{}()\\]/g, "\\$&");

function patternOf({ protocol, hostname, port, pathname }: URL): string {
  return `${protocol}//${literally(hostname)}${port && `:${port}`}${literally(pathname)}`;
}

/**
 * What Chrome itself keeps offline in a tab: the path on which writes are held, and every socket that has not been let
 * through. Each frame and worker that has a session needs the rules anew.
 */
export class OfflineRules {
  private readonly sessions = new Map<Session, Promise<void>>();
  private sockets: string[] = [];

  /** Rejects unless Chrome has taken the rules. */
  follow(session: Session): Promise<void> {
    const online = this.sockets.map((urlPattern) => ({ urlPattern, offline: false }));
    const offline = [`*://*:*${HELD_PATH}`, "ws{s}?://*:*"].map((urlPattern) => ({ urlPattern, offline: true }));
    const matchedNetworkConditions = [...online, ...offline].map((rule) => ({ ...rule, ...UNTHROTTLED }));
    const taken = session.send("Network.emulateNetworkConditionsByRule", { matchedNetworkConditions }).then(
      ({ ruleIds }) => ruleIds.length === matchedNetworkConditions.length,
      (error) => (/wasn't found|Invalid parameters/.test(messageOf(error)) ? false : Promise.reject(error)),
    );
    const applied = taken.then((all) => (all ? undefined : Promise.reject(oldChrome("Chrome did not take the guard"))));
    this.sessions.set(session, applied.catch(logUnexpected));
    return applied;
  }

  forget(session: Session): void {
    this.sessions.delete(session);
  }

  /** Resolves once Chrome has the latest rules. A frame that is stuck is not waited for. */
  async applied(): Promise<void> {
    await within(1000, Promise.all(this.sessions.values()));
  }

  /** Lets these sockets through, and no others. */
  letThrough(sockets: URL[]): void {
    const patterns = [...new Set(sockets.map(patternOf))];
    if (patterns.join() === this.sockets.join()) return;
    this.sockets = patterns;
    for (const session of this.sessions.keys()) this.follow(session);
  }
}
