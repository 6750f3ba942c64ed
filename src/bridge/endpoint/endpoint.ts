import type { IncomingMessage, ServerResponse } from "node:http";
import type { Logger } from "pino";
import { BridgeError, codeOf, messageOf } from "../../errors.ts";
import { type LoopbackServer, listenOnLoopback, sendJson } from "../../http.ts";
import { readBody } from "../../http-body.ts";
import { BODY_LIMIT, CONNECTOR_HEADER, LEASE_HEADER, PROOF_HEADER } from "../../protocol/connector.ts";
import { prove } from "../../protocol/identity.ts";
import type { ConnectorParts } from "./connector-routes.ts";
import { serveConnector } from "./connector-routes.ts";
import { admit, MALFORMED, type Rejection, TOO_LARGE } from "./gate.ts";
import { PlainMcp } from "./plain-mcp.ts";

interface Parts extends ConnectorParts {
  log: Logger;
  retireBearer(agent: string): Promise<void>;
}

function refuse(response: ServerResponse, { status, code, message }: Rejection): void {
  if (status === 401) response.setHeader("www-authenticate", "Bearer");
  sendJson(response, status, {
    jsonrpc: "2.0",
    id: null,
    error: { code: code === "malformed" ? -32700 : -32000, message, data: { code } },
  });
}

/** The agents' endpoint: the gate, and behind it either the connector's requests or plain MCP. */
export async function openEndpoint(parts: Parts): Promise<LoopbackServer> {
  const { store, log } = parts;
  const plainMcp = new PlainMcp(store, parts.dispatcher);

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const holders = store
      .activeGrants()
      .flatMap(({ name: agent, bearer, previousBearer }) => [
        { agent, bearer, retires: previousBearer !== undefined },
        ...(previousBearer ? [{ agent, bearer: previousBearer, retires: false }] : []),
      ]);
    const admission = admit(request, holders);
    if ("status" in admission) return refuse(response, admission);
    if ("challenge" in admission) {
      response.setHeader(
        PROOF_HEADER,
        prove({ bridgeId: store.config.bridgeId, identityKey: store.vault.identityKey }, admission.challenge),
      );
      return sendJson(response, 200, {});
    }
    const { agent, retires } = admission.holder;
    server.trust(request.socket);
    const body = await readBody(request, BODY_LIMIT);
    if (!body) return refuse(response, TOO_LARGE);
    let parsed: unknown;
    try {
      parsed = request.method === "POST" ? JSON.parse(body.toString()) : undefined;
    } catch {
      return refuse(response, MALFORMED);
    }
    if (retires) await parts.retireBearer(agent);
    if (!request.headers[CONNECTOR_HEADER]) return plainMcp.serve(agent, request, response, parsed);
    const answer = await serveConnector(parts, agent, parsed, response);
    if (response.headersSent) return;
    response.setHeader(LEASE_HEADER, parts.journal.lease());
    sendJson(response, 200, answer);
  }

  function fail(response: ServerResponse, error: unknown): void {
    if (!(error instanceof BridgeError)) log.warn({ error: codeOf(error) ?? messageOf(error) }, "request failed");
    if (response.headersSent) response.destroy();
    else if (error instanceof BridgeError) refuse(response, { status: 409, code: error.code, message: error.message });
    else
      refuse(response, {
        status: 500,
        code: "failed",
        message: `The bridge failed (${codeOf(error) ?? "see its log"}).`,
      });
  }

  const { port } = store.config;
  const server = await listenOnLoopback(port, (request, response) =>
    handle(request, response).catch((error) => fail(response, error)),
  ).catch((error) => {
    if (codeOf(error) !== "EADDRINUSE" && codeOf(error) !== "EACCES") throw error;
    throw new BridgeError(
      "port-taken",
      `Port ${port} is in use, or not open to you.`,
      "Stop what uses it, or choose another: browser-bridge config set port N",
    );
  });
  return server;
}
