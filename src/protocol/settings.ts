import { z } from "zod";

const MB = 1024 * 1024;
const count = (initial: number, least = 1) => z.int().min(least).default(initial);
const span = (initial: number) => z.number().positive().max(10_000).default(initial);
const flag = (initial: boolean) => z.boolean().default(initial);

/** What `config get` and `config set` know. The descriptions are the reference page. */
export const settingsSchema = z.strictObject({
  viewTokens: count(3000, 300).describe("The most tokens that one view may take"),
  maxFileBytes: count(256 * MB).describe("The largest file that is captured"),
  maxCacheBytes: count(1024 * MB).describe("The size of the artifact cache"),
  maxArtifacts: count(256).describe("How many files the cache holds"),
  cacheDays: span(7).describe("How long the cache keeps a file that has been fetched, or that Chrome saved too"),
  maxFilesPerResult: count(16).describe("How many files one result delivers; the rest come with the next"),
  maxTransfers: count(16).describe("How many downloads are captured at once"),
  stallSeconds: span(30).describe("How long a download may send nothing before it is given up"),
  maxUploadBytes: count(32 * MB).describe("The size of all files in one upload"),
  callsPerMinute: count(6000).describe("Each agent's rate limit"),
  idleMinutes: span(10).describe("Idle time after which a headless dedicated browser closes"),
  releaseChromeWhenIdle: flag(false).describe("Let go of personal Chrome after `idleMinutes` too"),
  localBridgeMinutes: span(60).describe("Idle time after which a bridge that `mcp browser` started ends"),
  typePasswords: flag(false).describe("Let agents type into password fields"),
  remoteResume: flag(true).describe("Let the server's `mcp resume` lift a pause that came from there"),
  askBeforeCarrying: z
    .enum(["unknown-sites", "all", "never"])
    .default("unknown-sites")
    .describe("Ask before an agent that has seen your sites writes to: `unknown-sites`, `all` other sites, or `never`"),
  confirmTools: z.array(z.string()).default([]).describe("Tools that always need approval, separated by commas"),
  confirmSeconds: span(120).describe("How long a question waits for the owner before it ends unanswered"),
  notifyCommand: z.string().default("").describe("A shell command run on each handoff and question"),
  notifyByDialog: flag(false).describe("On a Mac, notify with a dialog, which macOS cannot hide as it can a banner"),
  pushReportMinutes: z
    .number()
    .min(0)
    .max(10_000)
    .default(0)
    .describe("Push the report's headline to your phone once agents have been quiet this long; 0 never does"),
  cursor: flag(true).describe("Show the agent's cursor in the real tab"),
  driverGoneSeconds: span(120).describe("How long a driver may be away from the console before control goes back"),
  trace: flag(false).describe("Write the names and timings of protocol messages to `trace.log`, for a bug report"),
  consolePort: z
    .int()
    .min(0)
    .max(65535)
    .default(0)
    .describe("The console's port; 0 takes the endpoint's plus 10000, or any that is free"),
  consoleUrl: z
    .string()
    .regex(/^(https:\/\/[\w.-]+(:\d+)?|http:\/\/(localhost|127\.0\.0\.1)(:\d+)?)?$/)
    .default("")
    .describe("The https origin of your own proxy in front of the console, or the loopback origin of an `ssh -L`"),
});

export type Settings = z.output<typeof settingsSchema>;
