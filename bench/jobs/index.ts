import { cleanUp, until } from "../../test/support/processes.ts";
import { startSlowLink } from "../slow-link.ts";
import { ratio, table } from "../support.ts";
import { APPS } from "./apps/index.ts";
import { DRIVERS } from "./drivers.ts";
import { JOBS } from "./jobs.ts";
import { counted, nothingUsed, SIDES } from "./sides.ts";

const LOOKS = 3;

/** No side may aim at words that neither the request nor one of its own answers has held. */
async function perform(driver, side, { stages, given = [], ends = [], check }) {
  const used = nothingUsed();
  let [seen, last] = [given.join("\n"), undefined];
  const call = async (tool, input) => {
    const before = used.ms;
    last = await counted(side, used, tool, input);
    if (process.env.BENCH_VERBOSE)
      console.error(`> ${tool} ${JSON.stringify(input)}\n${last.text}\n${Math.round(used.ms - before)} ms\n`);
    if (last.isError) throw new Error(`${tool}: ${last.text}`);
    // An answer may repeat what was asked.
    seen += last.text.replace(/```js[^`]*```|^.*\/i\b.*$/gm, "");
  };
  const unseen = (words) => words.filter((one) => !seen.includes(one));
  for (const [at, stage] of stages.entries()) {
    const next = stages[at + 1]?.steps.flatMap(({ words = [] }) => words) ?? ends;
    await driver.act(call, stage, unseen(next));
    for (let looks = 0; unseen(next).length; looks++) {
      if (looks === LOOKS) throw new Error(`It never showed ${unseen(next).join(", ")}: ${last.text}`);
      await driver.look(call, unseen(next), stage);
    }
  }
  const passes = async () => check(last, side);
  await until(
    () =>
      passes().then(
        () => true,
        () => false,
      ),
    5000,
  ).catch(passes);
  return used;
}

async function runApp(app, names, slow) {
  const results = {};
  const runners = [];
  for (const name of names) {
    const [side, started] = [await SIDES[DRIVERS[name].side](slow ? await startSlowLink() : []), await APPS[app]()];
    await started.signIn?.(side.chrome);
    await warmUp(side.chrome, started.url);
    runners.push({ name, side, jobs: JOBS[app](started) });
  }
  for (const job of Object.keys(runners[0].jobs))
    for (const { name, side, jobs } of runners)
      (results[`${app}: ${job}`] ??= {})[name] = await perform(DRIVERS[name], side, jobs[job]).catch((error) =>
        console.error(`${name} failed to ${job}: ${error.message.slice(0, 1500)}`),
      );
  return results;
}

/** The owner has had the app open before, so its scripts are cached. */
async function warmUp(chrome, url) {
  const tab = await chrome.open(url);
  await until(
    () =>
      chrome
        .evaluate(tab, `document.readyState === "complete" && document.body.innerText.length > 200`)
        .catch(() => {}),
    60_000,
  );
  await chrome.close(tab);
}

/** `BENCH_ONLY` narrows the apps and drivers, as in `gitea,bridge`. */
export async function realJobs(slow = false) {
  const only = (all) =>
    all.some((name) => process.env.BENCH_ONLY?.split(",").includes(name))
      ? all.filter((name) => process.env.BENCH_ONLY.split(",").includes(name))
      : all;
  const [names, results] = [only(Object.keys(DRIVERS)), {}];
  for (const app of only(Object.keys(JOBS))) Object.assign(results, await runApp(app, names, slow).finally(cleanUp));
  const cell = (used) =>
    used ? `${used.calls}, ${used.tokens.toLocaleString("en")}, ${(used.ms / 1000).toFixed(1)} s` : "failed";
  table(
    `Jobs on real apps${slow ? ", behind a slow link" : ""}: calls, tokens, time`,
    ["Job", ...names.map((name) => DRIVERS[name].title)],
    Object.entries(results).map(([job, sides]) => [job, ...names.map((name) => cell(sides[name]))]),
  );
  const shares = names.slice(1).map((peer) => {
    const both = Object.values(results).filter((sides) => sides.bridge && sides[peer]);
    const sum = (name, key) => Math.round(both.reduce((total, sides) => total + sides[name][key], 0));
    return [
      DRIVERS[peer].title,
      both.length,
      ...["calls", "tokens", "ms"].map(
        (key) => `${ratio(sum("bridge", key), sum(peer, key))} (${sum("bridge", key)} of ${sum(peer, key)})`,
      ),
    ];
  });
  table("The bridge's share, on the jobs that both finished", ["Of", "Jobs", "Calls", "Tokens", "Time, ms"], shares);
}
