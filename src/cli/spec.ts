import type { OptionValues } from "commander";

/** A command's arguments in order, and its options with those of the commands above it. */
export interface Invocation<Options = OptionValues> {
  args: string[];
  options: Options & { bridgeRoot?: string; profile?: string; instance?: string; json?: boolean };
}

// biome-ignore lint/suspicious/noExplicitAny: each command states the options that its own declaration gives it
export type Run = (invocation: Invocation<any>) => unknown;

/** A command as data. Its help and its reference page both come from this. */
export interface Spec {
  /** Its name and arguments, such as `revoke <agent>`. */
  usage: string;
  summary: string;
  example: string;
  /** Flags and what they do. One whose value is `<pattern>` or `<key=value>` may be repeated. */
  options?: Record<string, string>;
  /** Loaded only when it runs, so that help answers at once. */
  load?: () => Promise<Run>;
  /** A desktop command runs in the root of one profile, unless it finds its profiles itself. */
  findsProfiles?: boolean;
  commands?: Spec[];
  /** Run by the product itself, not by people. */
  hidden?: boolean;
}

export const JSON_FLAG = { "--json": "print JSON" };
