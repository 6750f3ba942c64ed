import { BridgeError } from "../../errors.ts";
import { mayVisit, siteUrl } from "../../policy/sites.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { defuse, oneLine, shorten } from "../../text.ts";
import type { Arguments } from "../../tools/table.ts";
import type { CallContext } from "../calls/call-context.ts";
import { PageRefusal } from "../tabs/document.ts";
import { addressOf } from "../view/render.ts";
import type { Acted } from "./acted.ts";
import { permitWords } from "./own-words.ts";

const LEVELS = ["error", "warning", "info", "debug"];
const LINES_SHOWN = 50;
const VALUE_CHARACTERS = 8000;

/** Shows the last lines of a list, with what the page's secret fields hold masked. */
async function showLast(call: CallContext, lines: string[], none: string): Promise<void> {
  const text = await call.ask((await call.top()).call("mask", lines.slice(-LINES_SHOWN).join("\n")));
  if (lines.length) call.page.push(...text.split("\n").map((line) => defuse(shorten(line, 300))));
  else call.notes.push(none);
  if (lines.length > LINES_SHOWN) call.notes.push(`${lines.length - LINES_SHOWN} earlier ones were left out.`);
}

export function consoleMessages(
  call: CallContext,
  { level = "info", all }: Arguments<"browser_console_messages">,
): Promise<void> {
  const { tab } = call;
  const wanted = tab.traffic.messages.filter(
    (message) =>
      (all || message.page === tab.traffic.page) &&
      LEVELS.indexOf(message.level) <= LEVELS.indexOf(level) &&
      mayVisit(tab.judge(message.site)),
  );
  return showLast(
    call,
    wanted.map((message) => `${message.level}: ${oneLine(message.text)}`),
    "No messages.",
  );
}

export function networkRequests(call: CallContext, args: Arguments<"browser_network_requests">): Promise<void> {
  const { tab } = call;
  const wanted = tab.traffic.requests.filter(
    ({ page, type, result = "", site }) =>
      (args.all || page === tab.traffic.page) &&
      (args.static || /Document|Fetch|XHR/.test(type) || !/^[23]/.test(result)) &&
      mayVisit(tab.judge(site)),
  );
  // The filter sees the masked address, or it could be used to guess a secret letter by letter.
  const lines = wanted.map(({ method, url, result }) => `${method} ${addressOf(url)} → ${result ?? "pending"}`);
  return showLast(
    call,
    lines.filter((line) => line.includes(args.filter ?? "")),
    "No requests.",
  );
}

export async function evaluate(call: CallContext, args: Arguments<"browser_evaluate">): Promise<Acted> {
  const element = args.target === undefined ? undefined : await call.resolve(args.target);
  const doc = element?.doc ?? (await call.top());
  call.checkWritable(doc.frame);
  // A blank page that the extension opened has the extension's origin, and with it the extension's storage.
  if (!siteUrl(call.tab.frames.siteOf(doc.frame)) || doc.frame.main?.context.origin.startsWith("chrome"))
    throw new BridgeError("site-denied", "Scripts run only on a website's page.", "Navigate to one first.");
  await permitWords(call, doc.frame);
  const { session } = doc;
  const executionContextId = doc.frame.main?.context.id;
  const node = element && (await call.ask(doc.node(element.id)));
  const handle =
    node &&
    (await call.ask(session.send("DOM.resolveNode", { backendNodeId: node.backendNodeId, executionContextId })));
  const functionDeclaration = `async (element) => { const given = (${args.function.trim().replace(/;$/, "")}\n); return typeof given === "function" ? given(element) : given; }`;
  const request = {
    functionDeclaration,
    executionContextId,
    arguments: handle ? [{ objectId: handle.object.objectId }] : [],
  };
  let [value, thrown] = ["", false];
  await call.send(async () => {
    const { result, exceptionDetails } = await session.send("Runtime.callFunctionOn", {
      ...request,
      awaitPromise: true,
      returnByValue: true,
      userGesture: true,
    });
    thrown = exceptionDetails !== undefined;
    value =
      (thrown ? (exceptionDetails?.exception?.description ?? exceptionDetails?.text) : JSON.stringify(result.value)) ??
      result.description ??
      "undefined";
  }, 25_000);
  if (value && !call.obstacle() && !call.tab.navigation.pending) {
    const shown = defuse(
      shorten((await call.ask(doc.call("mask", value).catch(logUnexpected))) ?? "", VALUE_CHARACTERS),
    );
    if (thrown) throw new PageRefusal("script-error", "The function threw.", doc, oneLine(shown, 500));
    call.page.push(`Result: ${shown}`);
  }
  return { showing: "changes", doc };
}
