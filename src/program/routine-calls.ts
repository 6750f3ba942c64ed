import type { StepData } from "../protocol/program.ts";
import { type StepTool, TOOLS } from "../tools/table.ts";
import { type Run, StepError } from "./run.ts";
import type { Call } from "./steps.ts";

type Made = Parameters<Call>;

/** What a step fails with when it meets a sign-in page in place of its own. */
const LOST = new Set(["not-found", "timeout", "covered", "row-gone", "login-needed"]);
const LEAVES = /^browser_(navigate|navigate_back|tabs|close)$/;
const ENTERS = /^browser_(type|fill_form|select_option|file_upload)$/;
/** A session that ends this often in one run has something else wrong with it. */
const MOST_SIGN_INS = 5;

const bare = (url = ""): string => url.replace(/#.*/, "");

/** Nobody watches a routine. So its calls sign in again where the session has expired, and fail where a form was not accepted. */
export class RoutineCalls {
  /** The way to the current page, from an address that was opened or from where the last write ended. It holds no write. */
  private trail: Made[] = [];
  /** Where the latest write ended, until the page has been left. */
  private wroteAt?: string;
  private entered = false;
  /** The step whose form came back with a field marked as wrong, and nothing has been pressed since. */
  private rejected?: { step: Run["current"]; data: StepData };
  /** A page was opened that asks for the owner, and no step has shown since that it was the right one. */
  private barred?: { step: Run["current"]; data: StepData };
  private signIns = 0;

  constructor(
    private readonly run: Run,
    /** The routine has a step for it, which may name the account. A page that it opens is left to that step. */
    private readonly signsInItself = false,
  ) {}

  readonly call: Call = async (...made) => {
    const [tool] = made;
    if (LEAVES.test(tool)) this.check();
    let data: StepData;
    try {
      data = await this.run.call(...made);
    } catch (error) {
      const repeatable = error instanceof StepError && (error.outcome === "not-sent" || TOOLS[tool].effect === "look");
      if (!(error instanceof StepError) || !LOST.has(error.code)) throw error;
      const seen = await this.run.look(false);
      if (!seen?.wantsOwner) throw error;
      if (!repeatable || !(await this.signIn(seen))) throw loginNeeded(seen, error.outcome);
      return this.call(...made);
    }
    this.note(made, data);
    // What is read from a sign-in page, or typed into it, would pass for the real thing.
    const arrived =
      tool === "browser_navigate" || (TOOLS[tool].effect !== "look" && !data.writes?.length && !ENTERS.test(tool));
    const redirected = tool === "browser_navigate" || data.newPage;
    return arrived && redirected && !this.signsInItself && (await this.signIn(data))
      ? { ...data, ...this.run.latest }
      : data;
  };

  /** Throws if the page that is about to be left, or on which the run ends, shows that the job was not done. */
  check(): void {
    const { rejected, barred } = this;
    [this.rejected, this.barred] = [undefined, undefined];
    const failed = rejected ?? barred;
    if (!failed) return;
    const fact = "The form was not accepted: the page marks a field as wrong.";
    const error = rejected
      ? new StepError("form-rejected", fact, "done", rejected.data)
      : loginNeeded(failed.data, "done");
    throw Object.assign(error, { step: failed.step });
  }

  private note(made: Made, data: StepData): void {
    const [tool, args] = made;
    const step = this.run.current;
    if (tool === "browser_wait_for" && "text" in args) this.barred = undefined;
    if (TOOLS[tool].effect === "look") return;
    this.entered = ENTERS.test(tool) || (this.entered && !LEAVES.test(tool));
    if (submits(tool, args)) this.rejected = this.entered && data.invalid ? { step, data } : undefined;
    const ledToSignIn = data.wantsOwner && (tool === "browser_navigate" || (data.newPage && data.writes?.length));
    this.barred = ledToSignIn ? { step, data } : undefined;
    if (data.writes?.length) [this.trail, this.wroteAt] = [[["browser_navigate", { url: data.url }]], bare(data.url)];
    else if (tool === "browser_navigate") [this.trail, this.wroteAt] = [[made], undefined];
    else if (tool !== "browser_extract") this.trail.push(made);
  }

  /** Signs in with a stored login, and goes the way to the page again. False where that cannot be done safely. */
  private async signIn({ maySignIn, url }: StepData): Promise<boolean> {
    // A write that ended on this page may have been turned away, and may not be sent again.
    if (!maySignIn || this.wroteAt === bare(url) || ++this.signIns > MOST_SIGN_INS) return false;
    const { run, trail } = this;
    const signedIn = await run.call("browser_sign_in", {});
    run.current.writes.length = 0;
    run.current.notes.push("The session had expired, so it signed in again.");
    const [first] = trail;
    const isThere =
      trail.length === 1 && bare(Object(first?.[1]).url).endsWith(bare(signedIn.url).replace(/^\w+:\/\//, ""));
    if (first?.[0] === "browser_navigate" && !isThere) for (const made of trail) await run.call(...made);
    this.barred = run.latest?.wantsOwner ? { step: run.current, data: run.latest } : undefined;
    return true;
  }
}

const submits = (tool: StepTool, args: object): boolean =>
  tool === "browser_click" || Object(args).submit === true || Object(args).key === "Enter";

function loginNeeded(data: StepData, outcome: StepError["outcome"]): StepError {
  const next = data.maySignIn
    ? "Look at what was stored, and run it again."
    : "Have the owner sign in, and run it again.";
  return new StepError(
    "login-needed",
    `A login is needed: the page shows a ${data.wantsOwner}. ${next}`,
    outcome,
    data,
  );
}
