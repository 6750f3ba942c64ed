import { spawn } from "node:child_process";
import { ignore } from "../../errors.ts";
import { Emitter } from "../../events.ts";
import type { Approval } from "../../protocol/owner.ts";
import { aimedAt, productTitle } from "../../protocol/profile.ts";
import { isBackground, wishOf } from "../../protocol/question-text.ts";
import { maskKnown } from "../../redact/mask.ts";
import { oneLine } from "../../text.ts";
import type { Store } from "../state/store.ts";
import { DesktopNotifications } from "./desktop-notification.ts";

export interface Notice {
  event: "handoff" | "approval" | "warning";
  agent: string;
  reason: string;
  tab?: string;
  site?: string;
  approval?: Approval;
}

const COMMAND_MS = 30_000;
/** An agent cannot flood the owner's screen or phone. */
const PER_MINUTE = 10;
/** What pages ask by themselves is announced this rarely. */
const BACKGROUND_PER_MINUTE = 1;

export class Notifier extends Emitter<{ notice: [notice: Notice] }> {
  private readonly desktop = new DesktopNotifications();
  private recent: Array<{ time: number; about: string }> = [];

  constructor(
    private readonly store: Store,
    private readonly consoleUrl: () => string,
  ) {
    super();
  }

  get warnings(): string[] {
    const { settings, vault } = this.store;
    const { problem } = this.desktop;
    return problem && !settings.notifyCommand && !vault.phone ? [problem] : [];
  }

  /** Resolves to what is wrong, as far as the desktop says. */
  async test(): Promise<string | undefined> {
    const { config, settings } = this.store;
    await this.desktop.show(
      productTitle(config.name),
      "This is how an agent will ask for you.",
      settings.notifyByDialog,
    );
    return this.desktop.problem;
  }

  announce(approval: Approval): void {
    const reason = `It asks to ${wishOf(approval)}. Answer in the console, or see: browser-bridge approvals list`;
    this.send({ event: "approval", agent: approval.agent, reason, approval });
  }

  send(notice: Notice): void {
    const { event, agent, approval } = notice;
    const background = approval !== undefined && isBackground(approval);
    const about = `${event} ${agent} ${background}`;
    this.recent = this.recent.filter(({ time }) => time > Date.now() - 60_000);
    const sent = this.recent.filter((other) => other.about === about).length;
    if (sent >= (background ? BACKGROUND_PER_MINUTE : PER_MINUTE)) return;
    this.recent.push({ time: Date.now(), about });
    const profile = this.store.config.name;
    const [reason, tab, url] = [
      // A handoff's reason is the agent's own words.
      oneLine(event === "handoff" ? notice.reason : aimedAt(profile, notice.reason), 500),
      oneLine(maskKnown(notice.tab ?? "", this.store.secrets()), 150),
      this.consoleUrl(),
    ];
    this.emit("notice", { ...notice, reason, tab });
    const { notifyCommand, notifyByDialog } = this.store.settings;
    const body = [reason, tab && `Tab: ${tab}`, url].filter(Boolean).join("\n");
    this.desktop.show(`${productTitle(profile)}: ${agent} needs you`, body, notifyByDialog);
    if (!notifyCommand) return;
    const env = {
      ...process.env,
      PIKOBOT_EVENT: event,
      PIKOBOT_PROFILE: profile,
      PIKOBOT_AGENT: agent,
      PIKOBOT_REASON: reason,
      PIKOBOT_TAB: tab,
      PIKOBOT_CONSOLE_URL: url,
    };
    const child = spawn("/bin/sh", ["-c", notifyCommand], {
      env,
      stdio: ["pipe", "ignore", "ignore"],
      timeout: COMMAND_MS,
    }).on("error", ignore);
    child.stdin.on("error", ignore).end(`${JSON.stringify({ event, profile, agent, reason, tab, url })}\n`);
  }
}
