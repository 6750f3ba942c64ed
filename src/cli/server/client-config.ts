import { shellWord } from "../../text.ts";
import { ownCommand } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { print, say } from "../terminal.ts";
import { oneOf } from "../values.ts";
import { instanceOf } from "./open.ts";

const json = (value: unknown): string => JSON.stringify(value, null, 2);

/** For each client: where its set-up goes, and the set-up. */
const CLIENTS: Record<string, (name: string, command: string, args: string[]) => [string, string]> = {
  antigravity: (name, command, args) => [
    "Merge this into ~/.gemini/config/mcp_config.json:",
    json({ mcpServers: { [name]: { command, args } } }),
  ],
  claude: (name, command, args) => [
    "Run this:",
    ["claude", "mcp", "add", "--transport", "stdio", "--scope", "user", name, "--", command, ...args]
      .map(shellWord)
      .join(" "),
  ],
  codex: (name, command, args) => [
    "Add this to ~/.codex/config.toml. Its last line lets Codex browse unattended, within the owner's rules. Without it Codex asks before each action, and `codex exec` cancels them:",
    `[mcp_servers.${name}]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\ndefault_tools_approval_mode = "approve"`,
  ],
  cursor: (name, command, args) => [
    "Merge this into ~/.cursor/mcp.json:",
    json({ mcpServers: { [name]: { type: "stdio", command, args } } }),
  ],
  gemini: (name, command, args) => [
    "Merge this into ~/.gemini/settings.json:",
    json({ mcpServers: { [name]: { command, args } } }),
  ],
  openclaw: (name, command, args) => [
    "Merge this into ~/.openclaw/openclaw.json. OpenClaw passes on no server's instructions, so give the agent the skill file too:",
    json({ mcp: { servers: { [name]: { command, args } } } }),
  ],
  vscode: (name, command, args) => [
    "Merge this into .vscode/mcp.json:",
    json({ servers: { [name]: { type: "stdio", command, args } } }),
  ],
};

export function printConfig({ args: [client = "", name = ""], options }: Invocation): void {
  const format = CLIENTS[oneOf("a client", client, Object.keys(CLIENTS))];
  const instance = instanceOf(options);
  instance.entry(name);
  const [node, script] = ownCommand();
  // Clients start servers with a bare environment, so everything is spelled out. Some allow no dot in a name.
  const [where = "", text = ""] =
    format?.(name.replaceAll(".", "-"), node, [script, "--instance", instance.directory, "mcp", "stdio", name]) ?? [];
  say(where);
  print(text);
}
