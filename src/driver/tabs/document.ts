import { LRUCache } from "lru-cache";
import type { ErrorCode } from "../../error-codes.ts";
import { BridgeError } from "../../errors.ts";
import type { PageAnswer, PageApi } from "../../page/isolated/index.ts";
import type { Protocol, Session } from "../../protocol/cdp.ts";
import { logUnexpected } from "../../protocol/faults.ts";
import { WORLD_GLOBAL } from "../../protocol/page.ts";

/** A refusal that comes with some of the page's own words. */
export class PageRefusal extends BridgeError {
  constructor(
    code: ErrorCode,
    fact: string,
    readonly doc?: Doc,
    readonly about?: string,
  ) {
    super(code, fact);
  }

  /** Our script broke off, so it may have changed something. Any other refusal comes before the first change. */
  get midway(): boolean {
    return this.code === "failed";
  }
}

/** The document went away while it was being asked something. */
export class DocumentGone extends BridgeError {
  constructor() {
    super("stale-ref", "The page was replaced just then.", "Take a snapshot.");
  }
}

const REFS_KEPT = 20_000;
let documents = 0;

/** One document in one frame, as our isolated world sees it. Its refs end with it. */
export class Doc {
  readonly serial = ++documents;
  /** The ref that was shown longest ago is the first to be forgotten. With `max`, each document would reserve room for all. */
  private readonly refs = new LRUCache<number, number>({
    maxSize: REFS_KEPT,
    sizeCalculation: () => 1,
    dispose: (ref, id) => this.toldAt.delete(id) && this.elements.delete(ref),
  });
  readonly elements = new Map<number, number>();
  /** The number of its latest reading, and of the one in which the agent was last shown each element. */
  lastReading = 0;
  readonly toldAt = new Map<number, number>();
  /** The frame that each of its frame elements holds. */
  readonly frames = new Map<number, string>();

  constructor(
    public frame: Frame,
    public session: Session,
    readonly context: Protocol.Runtime.ExecutionContextDescription,
  ) {}

  async call<Name extends keyof PageApi>(
    method: Name,
    ...args: Parameters<PageApi[Name]>
  ): Promise<Awaited<ReturnType<PageApi[Name]>>> {
    const { value } = await this.evaluate(`${WORLD_GLOBAL}.call("${method}",${JSON.stringify(args)})`, true);
    return this.unwrap<never>(value);
  }

  /** Calls the script with an element that only Chrome could name. */
  async callOnNode<Name extends "handOver" | "locateFrame" | "adoptRoot">(
    method: Name,
    backendNodeId: number,
  ): Promise<ReturnType<PageApi[Name]>> {
    const { object } = await this.session.send("DOM.resolveNode", {
      backendNodeId,
      executionContextId: this.context.id,
    });
    const { objectId = "" } = object;
    const functionDeclaration = `function () { return ${WORLD_GLOBAL}.call("${method}", [this]); }`;
    const called = this.session.send("Runtime.callFunctionOn", {
      objectId,
      functionDeclaration,
      awaitPromise: true,
      returnByValue: true,
    });
    this.session.send("Runtime.releaseObject", { objectId }).catch(logUnexpected);
    return this.unwrap((await called).result.value);
  }

  private unwrap<T>({ value, refusal }: PageAnswer): T {
    if (refusal) throw new PageRefusal(refusal.code, refusal.fact, this, refusal.about);
    return value as T;
  }

  /** What Chrome knows about an element. */
  async node(id: number): Promise<Protocol.DOM.Node> {
    const { objectId = "" } = await this.evaluate(`${WORLD_GLOBAL}.elementOf(${id})`, false);
    const described = this.session.send("DOM.describeNode", { objectId });
    this.session.send("Runtime.releaseObject", { objectId }).catch(logUnexpected);
    return (await described).node;
  }

  refOf(id: number, take: () => number): number {
    const ref = this.refs.get(id) ?? take();
    this.refs.set(id, ref);
    this.elements.set(ref, id);
    this.toldAt.set(id, this.lastReading);
    return ref;
  }

  /** Gives an element that has no ref yet the one that its like had in the document before. */
  inherit(id: number, ref: number): void {
    if (!this.refs.has(id) && !this.elements.has(ref)) this.refOf(id, () => ref);
  }

  forgetRefs(): void {
    this.refs.clear();
    this.elements.clear();
    this.toldAt.clear();
  }

  private async evaluate(expression: string, returnByValue: boolean): Promise<Protocol.Runtime.RemoteObject> {
    const request = { expression, returnByValue, awaitPromise: returnByValue, uniqueContextId: this.context.uniqueId };
    const answer = await this.session.send("Runtime.evaluate", request).catch(logUnexpected);
    if (!answer) throw new DocumentGone();
    const thrown = answer.exceptionDetails;
    if (thrown)
      throw new PageRefusal(
        "failed",
        "The page could not be read. Try a screenshot.",
        this,
        thrown.exception?.description,
      );
    return answer.result;
  }
}

export interface Frame {
  id: string;
  parentId?: string;
  url: string;
  mime: string;
  doc?: Doc;
  /** A navigation has begun whose document is not there yet. */
  arriving?: boolean;
  /** The page's own world. */
  main?: { session: Session; context: Protocol.Runtime.ExecutionContextDescription };
  /** The element that holds this frame, once a view has shown it. */
  owner?: { doc: Doc; id: number };
}
