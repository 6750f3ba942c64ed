// Finds out, in any language, whether the browser now holds a session: the site gives it what it denies to a stranger.
import { says } from "../../page/sign-in/vocabulary.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { type Admission, PROBE_MS } from "../../protocol/sign-in.ts";
import { LATE, within } from "../../waiting.ts";
import type { CallContext } from "../calls/call-context.ts";
import type { Request } from "../network/request.ts";
import { READ_MS, RESERVE_MS } from "../wait/durations.ts";
import type { Seen, Step } from "./survey.ts";
import { isMessage, withoutQuery } from "./verdict.ts";

const MOST_ASKED = 3;

/** `loaded` is what the tab has asked for since the form was sent. Only what it has read with GET is asked for again. */
export async function holdsSession(call: CallContext, sent: Step, page: Seen, loaded: Request[]): Promise<boolean> {
  const ask = (url: string, credentials: "include" | "omit") => page.doc.call("admission", url, credentials);
  const isSignInPage = (url: string) => withoutQuery(url) === withoutQuery(sent.url);
  const mayAsk = (url: string) => URL.parse(url)?.origin === page.origin && !says("signOut", url);

  async function pageIsGated(): Promise<boolean> {
    const posted = loaded.findLast(({ type }) => type === "Document")?.method === "POST";
    const url = posted ? sent.url : page.url;
    if (!mayAsk(url)) return false;
    const turnsAway = ({ status, asksPassword, url: to }: Admission) =>
      asksPassword || status === 401 || status === 403 || (isSignInPage(to) && !isSignInPage(url));
    const stranger = await ask(url, "omit");
    if (!turnsAway(stranger) && !(stranger.status === "elsewhere" && page.origin !== sent.origin)) return false;
    const owner = await ask(url, "include");
    // A site may keep its form from a browser that has failed too often.
    return owner.status === 200 && !turnsAway(owner) && !(isSignInPage(owner.url) && isMessage(page));
  }

  const data = loaded.filter(
    ({ method, type, status, url }) => method === "GET" && /^(Fetch|XHR)$/.test(type) && status === 200 && mayAsk(url),
  );
  async function dataIsGated(): Promise<boolean> {
    const urls = [...new Set(data.map(({ url }) => url))].slice(0, MOST_ASKED);
    return (await Promise.all(urls.map((url) => ask(url, "omit")))).some(({ status }) => status === 401);
  }

  const ms = Math.min(2 * PROBE_MS, call.remaining - READ_MS - RESERVE_MS);
  if (ms <= 0) return false;
  const asked = dataIsGated().then((gated) => gated || pageIsGated());
  const gated = await within(ms, asked.catch(logUnexpected));
  return gated !== LATE && gated === true;
}
