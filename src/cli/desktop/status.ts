import { codeOf } from "../../errors.ts";
import { nameToType } from "../../vault/profiles.ts";
import { desktopCommand } from "../places.ts";
import type { Invocation, Run } from "../spec.ts";
import { print, printJson, say, table } from "../terminal.ts";
import { asOwner } from "./as-owner.ts";
import { agentCells, tunnelCells } from "./grants.ts";
import { inEveryProfile, inOneProfile } from "./which-profile.ts";

/** JSON is one object, and so of one profile. */
export const status: Run = (invocation) => (invocation.options.json ? inOneProfile : inEveryProfile)(show)(invocation);

async function show({ options }: Invocation): Promise<void> {
  const all = await asOwner(options, (owner) => owner.status());
  if (options.json) return printJson(all);
  const { serving, browser, approvals, sites, root } = all;
  const joined = (cells: unknown[]) => cells.filter(Boolean).join(" · ");
  const profile = nameToType(root);
  print(
    table([
      ...(profile ? [["profile", profile]] : []),
      [
        "bridge",
        serving
          ? `serving at ${all.endpoint}, process ${all.pid}`
          : `stopped. Start it with: ${desktopCommand("serve", root)}`,
      ],
      [
        "browser",
        joined([
          browser.description,
          browser.problem ?? (browser.connected ? "connected" : "connects on the first call"),
        ]),
      ],
      ...(all.paused
        ? [["paused", `${all.pauseReason}. Lift it with: ${desktopCommand("resume", root)}`]]
        : all.agents
            .filter(({ paused, state }) => paused && state === "active")
            .map(({ name }) => [
              "handoff",
              `${name} waits for you. When you are done: ${desktopCommand("resume", root)}`,
            ])),
      ...all.tunnels.map((tunnel) => ["tunnel", joined(tunnelCells(tunnel))]),
      ...all.agents.map((agent) => [
        "agent",
        joined([...agentCells(agent), `${all.tabs.filter((tab) => tab.agent === agent.name).length} tab(s)`]),
      ]),
      ["sites", `${sites.rules.length} rule(s), default ${sites.default}`],
      ...(all.logins.length ? [["logins", `${all.logins.length} stored`]] : []),
      ...(all.phone ? [["phone", `${all.phone.problem ? "down" : "pushes"} through ${all.phone.server}`]] : []),
      ...(approvals.length
        ? [["waiting", `${approvals.length} question(s): ${desktopCommand("approvals list", root)}`]]
        : []),
      ...all.warnings.map((warning) => ["warning", warning]),
    ]) + (profile ? "\n" : ""),
  );
}

export async function stop({ options }: Pick<Invocation, "options">): Promise<void> {
  // The bridge closes this very connection as its last step.
  const code = await asOwner(options, (owner) => owner.stop()).catch((error) =>
    /^(bridge-stopped|not-serving)$/.test(codeOf(error) ?? "") ? codeOf(error) : Promise.reject(error),
  );
  say(code === "not-serving" ? "The bridge was not running." : "The bridge has stopped.");
}
