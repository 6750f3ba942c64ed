import type { Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { NOTICE_BINDING, type Reply } from "../../protocol/page.ts";
import type { ServiceWorkers } from "../network/service-workers.ts";
import type { Sockets } from "../network/sockets.ts";
import { PAGE_WORLD, replyScript } from "./page-scripts.ts";
import { releasePopup } from "./popup-release.ts";
import type { Tab } from "./tab.ts";

const NOTES = new Map([
  ["print", "print-blocked: the page asked to print, which was not done. browser_pdf_save gives it as a file."],
  [
    "print-frame",
    "print-blocked: a frame asked to print, which was not done. browser_pdf_save gives only the page around it. Open the frame's own address if it has one, or call mcp_handoff.",
  ],
  [
    "disk-picker",
    "The page asked for a place on the owner's disk to save to or read from, which only the owner can give. Look for a download link or an upload field, or call mcp_handoff.",
  ],
  [
    "permission",
    "The page is waiting for a permission, such as for the location, which only the owner can give. Go on without it, or call mcp_handoff.",
  ],
  ["clipboard", "The page wrote to the owner's clipboard, which cannot be read from here."],
  ["app-link", "app-link: that link would open another program on the desktop, and was not followed."],
]);

interface Gates {
  sockets: Sockets;
  serviceWorkers: ServiceWorkers;
}

/** Acts on what our script in the page's world reports from a frame or worker. The page can forge any of it. */
export function followNotices(tab: Tab, session: Session, { sockets, serviceWorkers }: Gates): void {
  session.on("Runtime.bindingCalled", async ({ name, payload, executionContextId: contextId }) => {
    if (name !== NOTICE_BINDING) return;
    const [kind = "", url = "", detail = ""] = payload.split(" ");
    const tell = (expression: string) => session.send("Runtime.evaluate", { expression, contextId });
    const frame = () => tab.frames.withContext(session, contextId);
    const say = (word: Reply) => tell(replyScript(Number(detail), word));
    const reply = (answer: Promise<boolean>) =>
      Promise.all([say("heard"), answer.catch(logUnexpected).then((yes) => say(yes ? "yes" : "no"))]);
    const note = NOTES.get(kind);
    if (note) tab.notes.add(note);
    else if (kind === "popup") await tell(`${PAGE_WORLD}.release(${await releasePopup(tab)})`);
    else if (kind === "cause") tab.causes.noteOrigin(url);
    else if (kind === "unheard" || kind === "stream") tab.traffic.hint(url, kind);
    else if (kind === "request") tab.traffic.expect(url, detail.split(","));
    else if (kind === "socket" && /^wss?:/.test(url) && URL.canParse(url))
      await reply(sockets.request(session, url, frame()).then(() => true));
    else if (kind === "there") await say("yes");
    else if (kind === "service-worker") await reply(serviceWorkers.request(frame()));
  });
}
