// `npm run chaos [SEED]`: 1,000 calls under faults, single clicks, batches and programs.
import { broken, LINK_FAULTS, PROCESS_FAULTS, startChaos } from "../test/support/chaos.ts";
import { cleanUp } from "../test/support/processes.ts";
import { table } from "./support.ts";

const calls = [];
try {
  const run = await startChaos(Number(process.argv[2] ?? 1));
  calls.push(
    ...(await run(600, 15, LINK_FAULTS)),
    ...(await run(100, 33, ["freeze"])),
    ...(await run(300, 14, PROCESS_FAULTS)),
  );
} finally {
  await cleanUp();
}
const rows = [undefined, ...LINK_FAULTS, "freeze", ...PROCESS_FAULTS].map((fault) => {
  const own = calls.filter((call) => call.fault === fault);
  const outcomes = ["done", "not-sent", "uncertain"].map(
    (outcome) => own.filter((call) => call.outcome === outcome).length,
  );
  return [
    fault ?? "none",
    own.length,
    own.filter(({ form }) => form !== "click").length,
    ...outcomes,
    broken(own).length,
    fault ? (Math.max(...own.map(({ recoveryMs }) => recoveryMs)) / 1000).toFixed(1) : "",
  ];
});
table(
  "Faults",
  [
    "Fault",
    "Clicks",
    "Of them in batches and programs",
    "done",
    "not-sent",
    "uncertain",
    "Untrue or twice",
    "Slowest recovery, s",
  ],
  rows,
);
process.exit(broken(calls).length ? 1 : 0);
