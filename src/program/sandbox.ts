import fs from "node:fs";
import { createRequire } from "node:module";
import { JSException, type JSValueHandle, MAX_STACK_SIZE, QuickJS } from "quickjs-wasi";
import { BridgeError, messageOf } from "../errors.ts";
import { deferred } from "../waiting.ts";
import { LIMITS } from "./limits.ts";

/** What a program can reach. Only JSON passes either way. */
export interface Host {
  /** The names of the globals that are steps. */
  steps: string[];
  values: Record<string, string>;
  /** Never rejects. A step's failure is thrown inside the program. */
  step(name: string, args: unknown[], line?: number): Promise<{ value?: unknown; failure?: Thrown }>;
  log(text: string): void;
  /** Ends the program wherever it is, with the signal's reason. */
  ended: AbortSignal;
}

/** An error as a program threw it. `step` is set on that of a failed step. */
export interface Thrown {
  message: string;
  code?: string;
  step?: number;
  outcome?: string;
  line?: number;
}

export type Ending = { json?: string; thrown?: Thrown };

const FILE = "program";
const lineIn = (stack = ""): number | undefined => Number(new RegExp(`${FILE}:(\\d+)`).exec(stack)?.[1]) || undefined;

/** Runs inside the sandbox, and makes the globals. A row is passed back to a step by the number that it came with. */
const PRELUDE = `(send, write, end, address, names, given) => {
  const { parse, stringify } = JSON;
  const rows = new WeakMap();
  const plain = (_, value) =>
    value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] :
    value instanceof Error || typeof value === "bigint" ? String(value) :
    value instanceof Promise ? "(a promise: put await before it)" : value;
  const packed = (_, value) => {
    if (value instanceof RegExp || value instanceof Promise || typeof value === "function")
      throw new TypeError("A step takes words, a ref or a row. Put await before another step whose result it is given.");
    return rows.has(value) ? { $row: rows.get(value) } : value;
  };
  const unpacked = (_, value) => {
    if (value?.$row !== undefined) rows.set(value, value.$row), delete value.$row;
    return value;
  };
  for (const name of parse(names))
    globalThis[name] = (...args) => {
      const error = new Error();
      return send(name, stringify(args, packed), error.stack).then((answer) => {
        const { value, failure } = parse(answer, name === "rows" ? unpacked : undefined);
        if (failure) throw Object.assign(error, failure);
        return value;
      });
    };
  globalThis.log = (...all) => write(all.map((one) => typeof one === "string" ? one : String(stringify(one, plain))).join(" "));
  globalThis.console = { log, info: log, warn: log, error: log };
  globalThis.URL = class URL {
    constructor(given, base = "") {
      const { query, ...parts } = parse(address(String(given), String(base))) ?? {};
      if (!query) throw new TypeError("Invalid URL");
      const getAll = (name) => query.flatMap(([key, value]) => key === name ? [value] : []);
      const searchParams = { getAll, get: (name) => getAll(name)[0] ?? null, has: (name) => getAll(name).length > 0 };
      Object.freeze(Object.assign(this, parts, { searchParams }));
    }
    toString() { return this.href; }
    toJSON() { return this.href; }
  };
  globalThis.values = Object.freeze(parse(given));
  return async (program) => {
    try {
      let value = await program();
      if (typeof value === "function") value = await value();
      end(stringify({ json: stringify(value, plain) }));
    } catch (error) {
      const { code, step, stack, name } = Object(error);
      const message = error instanceof Error ? (name === "Error" ? "" : name + ": ") + error.message : String(stringify(error, plain));
      end(stringify({ thrown: { message, code: String(code), step: Number(step), stack: String(stack) } }));
    }
  };
}`;

let compiled: Promise<WebAssembly.Module> | undefined;

/** The package's own `URL` does not load on Node.js 20, so the program's is made of these parts. */
function partsOf(address: string, base: string): string {
  const url = URL.parse(address, base || undefined);
  const { href, origin, protocol, host, hostname, port, pathname, search, hash, searchParams = [] } = url ?? {};
  return JSON.stringify(
    url && { href, origin, protocol, host, hostname, port, pathname, search, hash, query: [...searchParams] },
  );
}

async function start(interruptHandler: () => boolean): Promise<QuickJS> {
  compiled ??= WebAssembly.compile(
    fs.readFileSync(createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm")),
  );
  const wasm = await compiled;
  // The sandbox may not write to this process's output, which carries the protocol.
  const wasi = () => ({ fd_write: () => 8 });
  const limits = { memoryLimit: LIMITS.memoryBytes, maxStackSize: MAX_STACK_SIZE / 2, interruptHandler };
  return QuickJS.create({ wasm, wasi, ...limits });
}

const overLimit = (fact: string, next: string) => new BridgeError("program-limit", fact, next);
const outOfMemory = () =>
  overLimit(`The program used more than ${LIMITS.memoryBytes / 2 ** 20} MB of memory.`, "Keep less at a time.");

function compile(vm: QuickJS, code: string): JSValueHandle {
  try {
    return vm.evalCode(`(async () => {${code}\n})`, FILE);
  } catch (error) {
    if (!(error instanceof JSException) || error.name !== "SyntaxError") throw error;
    const line = Math.min(lineIn(error.stack) ?? 1, code.split("\n").length);
    const next = "The code is the body of an async function, in plain JavaScript. No step was run.";
    throw new BridgeError("bad-program", `Line ${line}: SyntaxError: ${error.message}.`, next);
  }
}

/** Throws where the code is no program, so that nothing need be begun for it. */
export async function checkSyntax(code: string): Promise<void> {
  const end = performance.now() + LIMITS.computeMs;
  const vm = await start(() => performance.now() > end);
  try {
    compile(vm, code);
  } finally {
    vm.dispose();
  }
}

/** Runs `code` as the body of an async function. Throws where it passes a limit or is ended from outside. */
export async function runInSandbox(code: string, host: Host): Promise<Ending> {
  const over = deferred<Ending>();
  let [turnEnd, open, ended] = [0, 0, false];
  const vm = await start(() => host.ended.aborted || performance.now() > turnEnd);
  const finish = (settle: () => void) => void (ended || ((ended = true) && settle()));
  const fail = (error: unknown) => finish(() => over.reject(error));

  /** Lets the program compute until it waits again. */
  const turn = (act: () => void): void => {
    if (ended) return;
    turnEnd = performance.now() + LIMITS.computeMs;
    let fault: unknown;
    try {
      act();
      vm.executePendingJobs();
    } catch (error) {
      fault = error;
    }
    if (host.ended.aborted) fail(host.ended.reason);
    else if (performance.now() > turnEnd)
      fail(
        overLimit(
          `The program computed for more than ${LIMITS.computeMs / 1000} s between two steps.`,
          "Look for an endless loop.",
        ),
      );
    else if (fault) fail(/out of memory/.test(messageOf(fault)) ? outOfMemory() : fault);
    else if (!open)
      fail(
        new BridgeError(
          "bad-program",
          "The program waits for something that no step will bring.",
          "To pause, use wait(seconds).",
        ),
      );
  };

  const send = vm.newFunction("send", (name, args, stack) => {
    const answer = vm.newPromise();
    open++;
    host.step(String(name), JSON.parse(String(args)), lineIn(String(stack))).then((result) => {
      open--;
      turn(() => vm.newString(JSON.stringify(result)).consume((text) => answer.resolve(text)));
    });
    return answer.handle;
  });
  const write = vm.newFunction("write", (text) => {
    host.log(String(text));
    return vm.undefined;
  });
  const end = vm.newFunction("end", (text) => {
    const { json, thrown } = JSON.parse(String(text));
    if (/^InternalError: out of memory/.test(thrown?.message)) fail(outOfMemory());
    else if (!/^InternalError: interrupted/.test(thrown?.message))
      finish(() => over.resolve({ json, thrown: thrown && { ...thrown, line: lineIn(thrown.stack) } }));
    return vm.undefined;
  });
  const address = vm.newFunction("address", (given, base) => vm.newString(partsOf(String(given), String(base))));
  const stop = () => fail(host.ended.reason);
  host.ended.addEventListener("abort", stop);
  turn(() => {
    const given = [host.steps, host.values].map((one) => vm.newString(JSON.stringify(one)));
    const run = vm.callFunction(vm.evalCode(PRELUDE, "prelude"), vm.undefined, send, write, end, address, ...given);
    vm.callFunction(run, vm.undefined, compile(vm, code));
  });
  return over.promise.finally(() => {
    host.ended.removeEventListener("abort", stop);
    vm.dispose();
  });
}
