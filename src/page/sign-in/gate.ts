import { type Admission, PROBE_MS } from "../../protocol/sign-in.ts";

const PASSWORD_FIELD = /<input\b[^>]*\btype\s*=\s*["']?password/i;

/** What this document's own site answers to a request for `url`, which is made with the browser's cookies or with none. */
export async function admission(url: string, credentials: "include" | "omit"): Promise<Admission> {
  const get = (redirect: RequestRedirect) =>
    fetch(url, {
      credentials,
      redirect,
      mode: "same-origin",
      cache: "no-store",
      signal: AbortSignal.timeout(PROBE_MS),
    });
  try {
    const answer = await get("follow");
    const isPage = /html/.test(answer.headers.get("content-type") ?? "");
    const asksPassword = isPage && PASSWORD_FIELD.test(await answer.text());
    if (!isPage) await answer.body?.cancel();
    return { status: answer.status, url: answer.url, asksPassword };
  } catch (error) {
    // A redirect to another origin is not followed.
    const moved = error instanceof TypeError && (await get("manual").catch(() => undefined))?.type === "opaqueredirect";
    return { status: moved ? "elsewhere" : "failed", url, asksPassword: false };
  }
}
