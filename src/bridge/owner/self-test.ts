import { createHash, randomBytes } from "node:crypto";
import http from "node:http";
import { receivedCode } from "../../error-codes.ts";
import { BridgeError, ignore } from "../../errors.ts";
import { listenOnLoopback } from "../../http.ts";
import { readBody } from "../../http-body.ts";
import { resultSchema, type ToolResult, textOf } from "../../protocol/result.ts";
import type { DriverSupervisor } from "../driver/supervisor.ts";
import { newGrant } from "../state/root.ts";
import type { Store } from "../state/store.ts";

const PAGE = `<!doctype html><title>Pikobot self-test</title>
<button onclick="this.textContent = 'Clicked'">Click me</button> <a href="/report.csv">Download</a>
<input aria-label="Words">`;

function callOwnEndpoint(port: number, bearer: string, name: string, args: object): Promise<ToolResult> {
  const headers = { authorization: `Bearer ${bearer}`, "content-type": "application/json" };
  return new Promise((resolve, reject) => {
    const read = async (response: http.IncomingMessage) => {
      const body = String(await readBody(response, 1024 * 1024));
      return resultSchema.parse(JSON.parse(/^(?:data: )?(\{.*)$/m.exec(body)?.[1] ?? "{}").result);
    };
    http
      .request({ host: "127.0.0.1", port, path: "/mcp", method: "POST", headers, agent: false }, (response) =>
        read(response).then(resolve, reject),
      )
      .on("error", reject)
      .end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }));
  });
}

export interface SelfTest {
  /** Whether chords moved the caret and deleted a word in a plain field. */
  editingKeys: boolean;
}

/** A real click and a real download on a built-in page, through the bridge's own endpoint, as a passing agent. */
export async function selfTest(store: Store, supervisor: DriverSupervisor): Promise<SelfTest> {
  const csv = `proof\n${randomBytes(8).toString("hex")}\n`;
  const site = await listenOnLoopback(0, (request, response) => {
    if (request.url === "/report.csv")
      response
        .writeHead(200, {
          "content-type": "text/csv",
          "content-disposition": 'attachment; filename="pikobot-self-test.csv"',
        })
        .end(csv);
    else response.writeHead(200, { "content-type": "text/html" }).end(PAGE);
  });
  const origin = `http://127.0.0.1:${site.port}`;
  // No paired agent can have a name with a space.
  const grant = newGrant("self test", store.config);
  store.temporary.set(grant, origin);
  store.changes.notify();
  const call = async (name: string, args: object = {}): Promise<ToolResult> => {
    const result = await callOwnEndpoint(store.config.port, grant.bearer, name, args);
    if (result.isError)
      throw new BridgeError(
        receivedCode(result._meta.pikobot.code ?? "failed"),
        textOf(result)
          .split("\n")[0]
          ?.replace(/^error \S+ /, "") ?? "",
      );
    return result;
  };
  const failed = (what: string) =>
    new BridgeError(
      "self-test",
      `The test page opened, but ${what}.`,
      "Check that Chrome is up to date, and see bridge.log in the root.",
    );
  try {
    const view = textOf(await call("browser_navigate", { url: origin }));
    const target = (name: string) => new RegExp(`${name}"? ?\\[(e\\d+)\\]`).exec(view)?.[1] ?? "";
    if (!textOf(await call("browser_click", { target: target("Click me") })).includes("Clicked"))
      throw failed("the click did not land");
    let { files } = (await call("browser_click", { target: target("Download") }))._meta.pikobot;
    if (!files.length) ({ files } = (await call("mcp_status", { waitSeconds: 5 }))._meta.pikobot);
    if (files[0]?.sha256 !== createHash("sha256").update(csv).digest("hex"))
      throw failed("its download was not captured");
    await call("browser_type", { target: "Words", text: "one two three" });
    for (const key of ["Control+Backspace", "Home", "x"]) await call("browser_press_key", { key });
    return { editingKeys: /xone two ?"/.test(textOf(await call("browser_snapshot"))) };
  } finally {
    if (supervisor.driver) await call("browser_close").catch(ignore);
    store.temporary.delete(grant);
    store.changes.notify();
    site.close();
  }
}
