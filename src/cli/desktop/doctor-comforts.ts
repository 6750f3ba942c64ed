import type { SelfTest } from "../../bridge/owner/self-test.ts";
import { desktopCommand, rootPath } from "../places.ts";
import type { Invocation } from "../spec.ts";
import { atTerminal, prompt } from "../terminal.ts";
import { asOwner } from "./as-owner.ts";
import { describeService, serviceState } from "./service.ts";

// What `doctor` checks beside the chain. Agents can work without these, so a fault here is only a warning.

export type Finding = string | { warning: string };

export function checkEditingKeys({ editingKeys }: SelfTest): Finding {
  return editingKeys
    ? "a word was deleted, and the caret moved"
    : { warning: "Control+Backspace and Home did not edit a plain field. Please report this." };
}

export async function checkNotification(options: Invocation["options"]): Promise<Finding> {
  const problem = await asOwner(options, (owner) => owner.testNotification());
  if (problem) return { warning: problem };
  if (process.platform !== "darwin") return "sent";
  // osascript succeeds also when macOS drops the banner, so only the owner can tell.
  const fix = `allow notifications for Script Editor in System Settings > Notifications, or get a dialog instead: ${desktopCommand("config set notifyByDialog true", rootPath(options))}`;
  if (!atTerminal() || options.json) return `sent, but macOS does not say whether it was shown. If it was not, ${fix}`;
  const seen = await prompt(({ confirm }, output) =>
    confirm({ message: "Did a notification from Pikobot appear just now?", output }),
  );
  return seen
    ? "you saw it"
    : { warning: `macOS hid it, so you would miss an agent's questions. To mend that, ${fix}` };
}

export function checkService(options: Invocation["options"]): Finding {
  const state = serviceState(options);
  if (state.problem) return { warning: describeService(state) };
  return state.installed ? "running" : "none is installed, so the bridge does not start when you log in";
}
