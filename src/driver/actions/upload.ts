import fs from "node:fs";
import { BridgeError } from "../../errors.ts";
import type { Arguments } from "../../tools/table.ts";
import type { CallContext } from "../calls/call-context.ts";
import type { Doc } from "../tabs/document.ts";
import { MOMENT_MS } from "../wait/durations.ts";
import { wait } from "../wait/wait.ts";
import type { Acted } from "./acted.ts";
import { clickInPassing } from "./missed-click.ts";
import { permitWords } from "./own-words.ts";

async function load(call: CallContext, doc: Doc): Promise<void> {
  await call.ask(doc.call("startUpload"));
  for (const { path, name, mime } of call.request.uploads ?? []) {
    for await (const chunk of fs.createReadStream(path, { highWaterMark: 768 * 1024 }))
      await call.ask(doc.call("addBytes", chunk.toString("base64")));
    await call.ask(doc.call("endFile", name, mime));
  }
}

async function answerChooser(call: CallContext): Promise<void> {
  const { tab } = call;
  const { chooser } = tab.dialogs;
  const doc = tab.frames.all.get(chooser?.frameId ?? "")?.doc;
  if (!chooser || !doc)
    throw new BridgeError("no-chooser", "No file chooser is open.", "Give the upload control as target.");
  const { backendNodeId } = chooser;
  if (!backendNodeId)
    throw new BridgeError("no-chooser", "This page wants direct access to the desktop's files.", "Call mcp_handoff.");
  tab.checkVisitable(doc.frame);
  call.checkWritable(doc.frame);
  await permitWords(call, doc.frame);
  await load(call, doc);
  await call.send(() => doc.callOnNode("handOver", backendNodeId));
  tab.dialogs.forgetChooser();
}

export async function upload(call: CallContext, { target }: Arguments<"browser_file_upload">): Promise<Acted> {
  const { tab } = call;
  await call.top();
  const element = target === undefined ? undefined : await call.resolve(target);
  if (element) {
    const { doc, id } = element;
    call.checkWritable(doc.frame);
    await permitWords(call, doc.frame);
    tab.dialogs.forgetChooser();
    if ((await call.ask(doc.call("field", id))).kind !== "file") {
      await clickInPassing(call, element, "Upload");
      const atLeastUntil = performance.now() + MOMENT_MS;
      await wait(call, { stake: "action", doc, atLeastUntil, enough: async () => tab.dialogs.chooser });
    }
    if (!tab.dialogs.chooser) {
      await load(call, doc);
      await call.send(() => doc.call("deliverFiles", id));
    }
  }
  if (!element || tab.dialogs.chooser) await answerChooser(call);
  call.notes.push(`Gave the page ${call.request.uploads?.length} file(s).`);
  return { showing: "changes", doc: element?.doc };
}
