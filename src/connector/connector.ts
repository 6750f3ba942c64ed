import type { Socket } from "node:net";
import { BridgeError, codeOf, ignore } from "../errors.ts";
import {
  BODY_LIMIT,
  HEARTBEAT_MS,
  type Hello,
  helloSchema,
  listReceipts,
  RECEIPTS_LISTED,
} from "../protocol/connector.ts";
import type { StepManner } from "../protocol/program.ts";
import { failure, newSourceId, type ToolResult, textResult } from "../protocol/result.ts";
import { parseCall } from "../tools/arguments.ts";
import { parseSteps, withEveryStep } from "../tools/steps.ts";
import { type Arguments, TOOL_SETS, type ToolCall, type ToolSet } from "../tools/table.ts";
import { deferred, Queue, within } from "../waiting.ts";
import { BridgeClient, offline, type Place } from "./bridge-client.ts";
import { deliver } from "./delivery.ts";
import { describeImport, Imports } from "./imports.ts";
import type { Entry, Instance } from "./instance.ts";
import { startLocalBridge } from "./local-bridge.ts";
import { type Receipt, Receipts } from "./receipts.ts";
import type { Runs } from "./runs.ts";
import { Sources } from "./sources.ts";
import { sendAhead, uploadsIn } from "./upload.ts";

/** How much of a program the owner can be shown. */
const CODE_SHOWN = 100_000;
const FIRST_STEP_MS = 5000;

export function clientFor(instance: Instance, { pairing: { url, bridgeId, bearer, socket } }: Entry): BridgeClient {
  const { hostname, port } = new URL(url);
  const place: Place = socket
    ? { path: instance.socketOf(bridgeId) }
    : { host: hostname === "[::1]" ? "::1" : "127.0.0.1", port: Number(port || 80) };
  return new BridgeClient(place, bridgeId, bearer);
}

export interface ConnectorOptions {
  /** Set for a process that has a current tab of its own. */
  session?: string;
  /** How long `mcp_import` or a run may take before its call answers that it goes on. By default they are waited for. */
  answerMs?: number;
}

/** The tools of one entry, as the server offers them. */
export class Connector {
  readonly receipts: Receipts;
  readonly imports: Imports;
  readonly sources: Sources;
  private current?: { key: string; client: BridgeClient };
  /** Calls leave in the order in which they came. */
  private readonly departures = new Queue();
  /** The latest call, while it is unanswered. */
  private latest?: string;
  private greeting?: Promise<unknown>;
  private runsBegun: Promise<unknown> = Promise.resolve();
  /** A run answers while its end is being told. The next call leaves after that, on the same socket. */
  private concluded?: Promise<unknown>;
  private onFirstStep?: () => void;
  private loadedRuns?: Promise<Runs>;

  constructor(
    private readonly instance: Instance,
    private readonly name: string,
    private readonly options: ConnectorOptions,
  ) {
    this.receipts = new Receipts(instance);
    this.imports = new Imports(instance, this.receipts);
    this.sources = new Sources(instance, name, this.receipts, this.imports, this);
  }

  private get answerMs(): number {
    return this.options.answerMs ?? 2 ** 30;
  }

  /** The sandbox is loaded with the first run. */
  runs(): Promise<Runs> {
    return (this.loadedRuns ??= import("./runs.ts").then(({ Runs }) => new Runs(this, this.answerMs)));
  }

  announce(id: string, code: string, cancelled: AbortSignal): Promise<ToolResult> {
    return this.send(id, { tool: "browser_run", args: { code: code.slice(0, CODE_SHOWN) } }, cancelled, { run: id });
  }

  /** Frees the run's tab, and tells the owner's report of a routine. A desktop that is away frees it by itself. */
  async concludeRun(sourceId: string, routine?: boolean, code?: string): Promise<void> {
    this.concluded = this.liveClient()
      .then((client) => client.ask({ op: "run-ended", sourceId, routine, code }))
      .catch(ignore);
    await this.concluded;
  }

  /** Later calls wait until the run's first step has left, or they would overtake it. */
  private async run(args: Arguments<"browser_run">, cancelled?: AbortSignal): Promise<ToolResult> {
    const [earlier, begun] = [this.runsBegun, deferred()];
    if (args.code !== undefined) this.runsBegun = earlier.then(() => within(FIRST_STEP_MS, begun.promise));
    await earlier;
    this.onFirstStep = begun.resolve;
    return (await this.runs()).call(args, cancelled).finally(begun.resolve);
  }

  get profile(): string | undefined {
    return this.instance.entry(this.name).pairing.profile;
  }

  toolSets(): ToolSet[] {
    const { tools } = this.instance.entry(this.name).pairing;
    return TOOL_SETS.filter((set) => set === "core" || tools.includes(set));
  }

  /** The entry is read each time, so that `disconnect` and a new pairing reach a running agent. */
  client(evenIfOff = false): BridgeClient {
    const entry = this.instance.entry(this.name);
    if (!entry.on && !evenIfOff)
      throw new BridgeError(
        "disconnected",
        `The entry "${this.name}" is turned off.`,
        `Its owner can turn it on with: pikobot mcp connect ${this.name}`,
      );
    const key = JSON.stringify({ ...entry.pairing, tools: [], profile: undefined });
    if (this.current?.key === key) return this.current.client;
    this.current?.client.close();
    this.current = { key, client: clientFor(this.instance, entry) };
    return this.current.client;
  }

  async hello({ evenIfOff = false, start = false } = {}): Promise<Hello> {
    const greet = () => this.client(evenIfOff).ask({ op: "hello", session: this.options.session });
    const answer = await greet().catch(async (error) => {
      if (!start || codeOf(error) !== "desktop-offline" || !this.instance.entry(this.name).local) throw error;
      await startLocalBridge(this.instance.localRoot);
      return greet();
    });
    const hello = helloSchema.parse(answer);
    const entry = this.instance.entry(this.name);
    const { tools, profile } = hello;
    if (String(entry.pairing.tools) !== String(tools) || entry.pairing.profile !== profile)
      this.instance.save({ ...entry, pairing: { ...entry.pairing, tools, profile } });
    return hello;
  }

  /**
   * A client that has heard from the bridge lately, and so has a lease. With heartbeats this costs no round trip, and
   * without them calls that overlap share one.
   */
  async liveClient(): Promise<BridgeClient> {
    if (this.client().silence > HEARTBEAT_MS * 1.5) {
      this.greeting ??= this.hello({ start: true }).finally(() => (this.greeting = undefined));
      await this.greeting;
    }
    return this.client();
  }

  async close(): Promise<void> {
    const { session } = this.options;
    (await this.loadedRuns)?.endAll();
    await this.concluded;
    if (session && this.current?.client.lease)
      await this.current.client.ask({ op: "bye", session }, AbortSignal.timeout(300)).catch(ignore);
    this.current?.client.close();
  }

  async call(tool: string, given: unknown, cancelled?: AbortSignal, manner?: StepManner): Promise<ToolResult> {
    return withEveryStep(await this.answer(tool, given, cancelled, manner), tool, given);
  }

  private async answer(
    tool: string,
    given: unknown,
    cancelled?: AbortSignal,
    manner?: StepManner,
  ): Promise<ToolResult> {
    const sourceId = newSourceId();
    try {
      // Which sets are on is for the desktop to say.
      const call = parseCall(tool, given, TOOL_SETS);
      if (call.tool === "receipts_list")
        return textResult(sourceId, listReceipts(await this.sources.recent(RECEIPTS_LISTED)));
      if (call.tool === "mcp_import")
        return textResult(sourceId, describeImport(await this.sources.importWithin(this.answerMs, call.args)));
      if (call.tool === "browser_run") return await this.run(call.args, cancelled);
      if (!manner) await this.runsBegun;
      if (call.tool === "mcp_artifact_read") {
        const { sourceId: named, origins } = await this.sources.find(call.args);
        const kept = this.imports.readKept(sourceId, named, call.args);
        if (kept) return kept;
        call.args.sourceId = origins?.[call.args.file] ?? named;
      }
      if (call.tool === "browser_batch")
        call.args.actions = parseSteps(call.args.actions).map(({ tool, args }) => ({ name: tool, input: args }));
      return await this.send(sourceId, call, cancelled, manner);
    } catch (error) {
      return failure(sourceId, "not-sent", error);
    }
  }

  private async send(
    sourceId: string,
    call: ToolCall,
    cancelled?: AbortSignal,
    manner?: StepManner,
  ): Promise<ToolResult> {
    const startedAt = performance.now();
    const { tool } = call;
    const { bridgeId } = this.instance.entry(this.name).pairing;
    const receipt: Receipt = {
      sourceId,
      entry: this.name,
      bridgeId,
      tool,
      time: new Date().toISOString(),
      outcome: "uncertain",
      files: [],
      pid: process.pid,
      run: tool === "browser_run" ? undefined : manner?.run,
    };
    // Begun before the call's turn, or each call in line would wait anew for a desktop that is away.
    const reached = this.liveClient();
    reached.catch(ignore);
    let result: ToolResult;
    let unused: Socket | undefined;
    try {
      const { answer } = await this.departures.run(async () => {
        const [client] = await Promise.all([reached, this.concluded]);
        // Where the set is off, the call goes without its files, for the desktop to refuse and record.
        const uploads = async () => this.toolSets().includes("upload") || (await this.hello()).tools.includes("upload");
        for (const args of uploadsIn(call))
          if (await uploads()) args.files = await sendAhead(client, this.instance, this.imports, this.name, args.files);
        if (Buffer.byteLength(JSON.stringify(call)) > BODY_LIMIT - 1024)
          throw new BridgeError("too-large", `A call may be ${BODY_LIMIT} bytes at most.`, "Send less at a time.");
        const socket = await client.socket();
        unused = socket;
        receipt.lease = (await this.liveClient()).lease?.value;
        if (!receipt.lease) throw offline("the link dropped");
        if (cancelled?.aborted) throw new BridgeError("cancelled", "The call was cancelled before it was sent.");
        this.receipts.save(receipt);
        const request = {
          op: "call",
          sourceId,
          lease: receipt.lease,
          session: this.options.session,
          after: this.latest,
          manner,
          ...call,
        } as const;
        this.latest = sourceId;
        if (manner && tool !== "browser_run" && manner.lastTab === undefined) this.onFirstStep?.();
        return { answer: deliver(client, socket, request, startedAt, cancelled) };
      });
      result = await answer;
    } catch (error) {
      unused?.destroy();
      result = failure(sourceId, "not-sent", error);
    }
    if (this.latest === sourceId) this.latest = undefined;
    try {
      this.receipts.conclude(receipt, result, result._meta.pikobot.outcome !== "uncertain");
    } catch {
      // The call has run. Its first receipt says `uncertain`, and is settled when it is next asked for.
    }
    return result;
  }
}
