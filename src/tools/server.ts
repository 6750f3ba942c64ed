import { Server, type Tool } from "@modelcontextprotocol/server";
import { PRODUCT } from "../product.ts";
import type { ToolResult } from "../protocol/result.ts";
import { INSTRUCTIONS, type ListedTool } from "./catalog.ts";

export interface ToolProvider {
  list(): ListedTool[] | Promise<ListedTool[]>;
  call(name: string, args: unknown, cancelled: AbortSignal): Promise<ToolResult>;
}

/** The MCP face that the bridge and the connector share. */
export function toolServer(
  provider: ToolProvider,
  { listChanged = false, profile }: { listChanged?: boolean; profile?: string },
): Server {
  const which = profile ? `These tools reach only the owner's "${profile}" Chrome profile and its accounts. ` : "";
  const server = new Server(PRODUCT, { capabilities: { tools: { listChanged } }, instructions: which + INSTRUCTIONS });
  server.setRequestHandler("tools/list", async () => ({ tools: (await provider.list()) as Tool[] }));
  server.setRequestHandler("tools/call", ({ params }, context) =>
    provider.call(params.name, params.arguments, context.mcpReq.signal),
  );
  return server;
}
