import fs from "node:fs/promises";
import { decodeDataUrl } from "../../downloads/data-url.ts";
import { endsProperly } from "../../downloads/ending.ts";
import { describeResponse, headersForChrome, marksItsEnd, mimeOfName } from "../../downloads/response.ts";
import { readSaved } from "../../downloads/saved.ts";
import type { Staged } from "../../downloads/stage.ts";
import { readStream } from "../../downloads/stream.ts";
import { safeName } from "../../file-name.ts";
import { mayVisit } from "../../policy/sites.ts";
import type { Protocol, Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { PAGE_WORLD } from "../tabs/page-scripts.ts";
import type { Tab } from "../tabs/tab.ts";
import { type Described, Download } from "./download.ts";
import { transfer } from "./transfer.ts";

type Paused = Protocol.Fetch.RequestPausedEvent;

/** A response up to this size is also handed on to Chrome. It travels back in one message. */
const CHROME_COPY_BYTES = 10 * 1024 * 1024;
const NO_COPY = "Chrome kept no copy";
const UNCHECKED = "The site gave no length to check it against, so see that it ends as it should";

/** Only these are stopped again for their response. Scripts, pictures, media and streams never are. */
export function mayBeDownload({ resourceType, networkId }: Paused): boolean {
  return resourceType === "Document" || !networkId;
}

async function closeIfOnlyForFile(tab: Tab): Promise<void> {
  if (tab.opener) await tab.context.transport.closeTab(tab.id);
}

function forbidden(tab: Tab, frameId: string, url: string): boolean {
  const frame = tab.frames.all.get(frameId);
  const denied = url.startsWith("http") && tab.judge(url).why === "private" && !mayVisit(tab.judge(url));
  return denied || (frameId !== tab.id && (!mayVisit(tab.verdict(frame)) || !mayVisit(tab.verdict())));
}

export async function captureResponse(tab: Tab, session: Session, event: Paused): Promise<void> {
  const { responseStatusCode: status = 0, networkId, resourceType, frameId, request } = event;
  const endsSavedLink = !networkId && resourceType === "Document" && !(status >= 300 && status < 400);
  await capture(tab, session, event, endsSavedLink ? tab.downloads.claim() : undefined);
  if (!endsSavedLink) return;
  if (tab.downloads.expectedSince(0)) await tab.until(() => !tab.downloads.isUnannounced(request.url), 300);
  await tab.frames.all.get(frameId)?.doc?.call("nextDownload").catch(logUnexpected);
}

async function capture(tab: Tab, session: Session, event: Paused, download?: Download): Promise<void> {
  const { requestId, request, responseStatusCode: responseCode = 0, responseHeaders = [], frameId } = event;
  const file = forbidden(tab, frameId, request.url)
    ? undefined
    : describeResponse(request.url, responseCode, responseHeaders, download?.linkName);
  const pass = () => session.send("Fetch.continueRequest", { requestId }).catch(logUnexpected);
  // Chrome fetches some things for itself, such as the description of a page's search engine.
  const isChromesOwn =
    event.resourceType !== "Document" &&
    !tab.downloads.expectedSince(0) &&
    !responseHeaders.some(({ name }) => /^content-disposition$/i.test(name));
  if (!file || isChromesOwn) return pass();
  tab.downloads.awaitAnnouncement(request.url);
  const described: Described = { kind: "download", source: request.url, ...file };
  if (tab.downloads.isOwnersRequest(requestId)) return pass();
  if (tab.limits.paused) {
    await pass();
    const chunks = () => {
      throw new Error("it arrived during a pause, so it went to Chrome alone");
    };
    return void (await transfer(tab, { described, chunks }, download));
  }

  const onlyForFile = tab.isBlankPopup && frameId === tab.id;
  const { stallSeconds, maxFileBytes } = tab.context.state.settings;
  const abort = () => session.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }).catch(logUnexpected);
  const close = async () => void (onlyForFile && (await closeIfOnlyForFile(tab)));
  const { savedFiles } = tab.context.transport;
  const onlyChromeCanCheck =
    file.expectedBytes === undefined && !file.inline && marksItsEnd(responseHeaders, event.responseStatusText);
  if (onlyChromeCanCheck && savedFiles && (await savedFiles.mayReadSaved().catch(logUnexpected))) {
    const limits = { maxBytes: maxFileBytes, stallMs: stallSeconds * 1000 };
    const chunks = () => readSaved(savedFiles, request.url + (request.urlFragment ?? ""), pass, limits);
    if (!(await transfer(tab, { described, chunks }, download))) await abort();
    return close();
  }
  async function* chunks(): AsyncIterable<Buffer> {
    const { stream } = await session.send("Fetch.takeResponseBodyAsStream", { requestId });
    yield* readStream(session, stream, stallSeconds * 1000);
  }
  const finish = async ({ path, bytes }: Staged) => {
    const whole = file.expectedBytes !== undefined || (await endsProperly({ path, bytes }));
    if (whole === false) throw new Error("it was cut off before the end that its format requires");
    const remarks = whole ? [] : [UNCHECKED];
    // Chrome would show an inline PDF in a viewer that no extension may attach to.
    if (bytes > CHROME_COPY_BYTES || file.inline) {
      await abort();
      await close();
      return { remark: [...remarks, NO_COPY].join(". "), onlyCopy: bytes > CHROME_COPY_BYTES };
    }
    const response = {
      requestId,
      responseCode,
      responseHeaders: headersForChrome(responseHeaders, bytes),
      body: await fs.readFile(path, "base64"),
    };
    await session.send("Fetch.fulfillRequest", response).catch(logUnexpected);
    // Closing a popup before Chrome has begun its download would cancel that.
    if (onlyForFile) await tab.until(() => !tab.downloads.isUnannounced(request.url) || tab.gone, 1000);
    await close();
    return { remark: remarks[0] };
  };
  if (await transfer(tab, { described, chunks, finish }, download)) return;
  await abort();
  await close();
}

/** The blob behind an address, from whichever frame made it. Our script in the page has kept it. */
async function findBlob(
  tab: Tab,
  url: string,
): Promise<{ session: Session; objectId: string; type: string } | undefined> {
  const frames = [tab, tab.opener].flatMap((one) => [...(one?.frames.all.values() ?? [])]);
  const worlds = frames
    .flatMap(({ main }) => main ?? [])
    .filter(({ context }) => url.startsWith(`blob:${context.origin}/`) || url.startsWith("blob:null"));
  for (const { session, context } of worlds) {
    const request = {
      expression: `${PAGE_WORLD}.blob(${JSON.stringify(url)})`,
      uniqueContextId: context.uniqueId,
      generatePreview: true,
      objectGroup: url,
    };
    const { objectId, preview, subtype } =
      (await session.send("Runtime.evaluate", request).catch(logUnexpected))?.result ?? {};
    if (objectId && subtype !== "error")
      return { session, objectId, type: preview?.properties.find(({ name }) => name === "type")?.value ?? "" };
  }
  return undefined;
}

function captureBlob(tab: Tab, url: string, name: string, download = new Download()): Promise<void> {
  (tab.opener ?? tab).downloads.track(download);
  return download.during(() => saveBlob(tab, url, name, download));
}

async function saveBlob(tab: Tab, url: string, name: string, download: Download): Promise<void> {
  const onlyForFile = tab.isBlankPopup || tab.url === url;
  const blob = await findBlob(tab, url);
  const [mime, charset] = blob?.type.split(/\s*;\s*charset=/i) ?? [];
  async function* chunks(): AsyncIterable<Buffer> {
    if (!blob) throw new Error("the page made it in a worker, or before the bridge had the tab");
    // Chrome would decode a blob whose type is text.
    const functionDeclaration = "function () { return this.slice(0, this.size, 'application/octet-stream') }";
    const { result } = await blob.session.send("Runtime.callFunctionOn", {
      objectId: blob.objectId,
      functionDeclaration,
    });
    const { uuid } = await blob.session.send("IO.resolveBlob", { objectId: result.objectId ?? "" });
    yield* readStream(blob.session, `blob:${uuid}`, tab.context.state.settings.stallSeconds * 1000);
  }
  await transfer(
    tab,
    { described: { kind: "download", name, mime: mimeOfName(name, mime), charset }, chunks },
    download,
  );
  await blob?.session.send("Runtime.releaseObjectGroup", { objectGroup: url }).catch(logUnexpected);
  if (onlyForFile) await closeIfOnlyForFile(tab);
}

/** Downloads that make no request, and those that Chrome began without our having their bytes. */
export function watchDownloads(tab: Tab, session: Session): void {
  session.on("Page.downloadWillBegin", async ({ url, suggestedFilename, frameId }) => {
    if (tab.downloads.noteAnnouncement(url)) return;
    if (tab.limits.paused || forbidden(tab, frameId, url) || !mayVisit(tab.verdict())) return;
    const download = url.startsWith("http") ? undefined : tab.downloads.claim();
    const name = safeName(suggestedFilename);
    if (url.startsWith("blob:")) return captureBlob(tab, url, name, download);
    const data = url.startsWith("data:") ? await decodeDataUrl(url) : undefined;
    const described: Described = { kind: "download", name, mime: mimeOfName(name, data?.mime), charset: data?.charset };
    const chunks = () => {
      if (data) return [data.bytes];
      throw new Error(
        "Chrome saved it on the desktop from a partial (range) response, or one that did not pass through the tab",
      );
    };
    await transfer(tab, { described, chunks }, download);
  });
  session.on("Page.frameNavigated", async ({ frame }) => {
    if (
      frame.url.startsWith("blob:") &&
      frame.mimeType === "application/pdf" &&
      !tab.limits.paused &&
      !forbidden(tab, frame.id, frame.url)
    )
      await captureBlob(tab, frame.url, "document.pdf");
  });
}
