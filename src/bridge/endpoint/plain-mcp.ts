import type { IncomingMessage, ServerResponse } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { newSourceId, type ToolResult } from "../../protocol/result.ts";
import { catalog } from "../../tools/catalog.ts";
import { toolServer } from "../../tools/server.ts";
import type { Dispatcher } from "../calls/dispatcher.ts";
import type { Store } from "../state/store.ts";

const REDELIVERY_MS = 120_000;

interface Exchange {
  agent: string;
  response: ServerResponse;
  /** The JSON-RPC id, by which an older client cancels. */
  requestId: unknown;
  sourceId?: string;
}

/** Clients that speak Streamable HTTP to `/mcp` themselves. They have no sessions and their calls have no ids. */
export class PlainMcp {
  private readonly handler: ReturnType<typeof toNodeHandler>;
  private readonly open = new Set<Exchange>();
  /** For each agent, the last call whose answer could not be delivered. */
  private readonly undelivered = new Map<string, { call: string; result: Promise<ToolResult>; at: number }>();

  constructor(
    store: Store,
    private readonly dispatcher: Dispatcher,
  ) {
    const serverFor = ({ authInfo }: { authInfo?: { extra?: Record<string, unknown> } }) => {
      const exchange = authInfo?.extra?.exchange as Exchange;
      return toolServer(
        {
          list: () =>
            catalog(store.activeGrant(exchange.agent)?.tools ?? []).filter(
              ({ name }) => !/^(mcp_import|browser_run)$/.test(name),
            ),
          call: (tool, args) => this.call(exchange, tool, args),
        },
        { profile: store.config.name },
      );
    };
    this.handler = toNodeHandler(createMcpHandler(serverFor, { legacy: "stateless" }));
  }

  async serve(agent: string, request: IncomingMessage, response: ServerResponse, body: unknown): Promise<void> {
    const { id: requestId, method, params } = Object(body);
    if (method === "notifications/cancelled")
      for (const other of this.open)
        if (other.agent === agent && other.requestId === params?.requestId)
          this.dispatcher.cancel(agent, other.sourceId ?? "");
    // Clients get these two wrong in many ways, and nothing here depends on them.
    request.headers.accept = "application/json, text/event-stream";
    delete request.headers["mcp-session-id"];
    const exchange: Exchange = { agent, response, requestId };
    this.open.add(exchange);
    response.once("close", () => this.open.delete(exchange));
    await this.handler(
      Object.assign(request, { auth: { token: "", clientId: agent, scopes: [], extra: { exchange } } }),
      response,
      body,
    );
  }

  private call(exchange: Exchange, tool: string, args: unknown): Promise<ToolResult> {
    const { agent, response } = exchange;
    const { dispatcher } = this;
    const call = JSON.stringify([tool, args ?? {}]);
    const lost = this.undelivered.get(agent);
    this.undelivered.delete(agent);
    const sourceId = newSourceId();
    exchange.sourceId = sourceId;
    const run = () => dispatcher.call({ sourceId, agent, session: "", tool, args });
    const repeats = lost?.call === call && Date.now() - lost.at < REDELIVERY_MS;
    const result = repeats
      ? lost.result.then((stored) => (stored._meta.pikobot.outcome === "not-sent" ? run() : stored))
      : run();
    const onClose = () => {
      if (response.writableEnded) return;
      dispatcher.cancel(agent, sourceId);
      this.undelivered.set(agent, { call, result, at: Date.now() });
    };
    if (response.closed) onClose();
    else response.once("close", onClose);
    return result;
  }
}
