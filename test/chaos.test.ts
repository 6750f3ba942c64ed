import { expect, test } from "vitest";
import { broken, LINK_FAULTS, PROCESS_FAULTS, startChaos } from "./support/chaos.ts";

test("under faults no click lands twice, and every outcome is true", { timeout: 480_000 }, async () => {
  const run = await startChaos(7);
  const linkOnly = await run(24, 2, LINK_FAULTS);
  const all = [...linkOnly, ...(await run(24, 2, PROCESS_FAULTS))];
  // Each of the seven faults meets a click, a batch and a program.
  expect(new Set(all.flatMap(({ fault, form }) => (fault ? `${fault} ${form}` : []))).size).toBe(21);
  expect(broken(all)).toEqual([]);
  expect(linkOnly.filter(({ outcome }) => outcome === "uncertain")).toEqual([]);
  expect(all.filter(({ outcome }) => outcome === "done").length).toBeGreaterThanOrEqual(27);
});
