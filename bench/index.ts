// `npm run bench [PART…]` prints the tables of docs/performance.md.
import { cleanUp } from "../test/support/processes.ts";
import { controlsOffered } from "./apps.ts";
import { largeBodies } from "./bodies.ts";
import { clickAndSee } from "./click.ts";
import { everyDoor } from "./doors/index.ts";
import { downloadKinds, largeFiles, waysOut } from "./files.ts";
import { realJobs } from "./jobs/index.ts";
import { consolePicture, linkAndStart } from "./link.ts";
import { debuggerCost, pageLoads } from "./loads.ts";
import { parserCosts } from "./parsers.ts";
import { issueList, longPages } from "./reading.ts";
import { manySteps } from "./steps.ts";

const PARTS = {
  click: clickAndSee,
  steps: manySteps,
  jobs: realJobs,
  "slow-jobs": () => realJobs(true),
  apps: controlsOffered,
  rows: longPages,
  issues: issueList,
  kinds: downloadKinds,
  large: largeFiles,
  loads: pageLoads,
  debugger: debuggerCost,
  denied: waysOut,
  bodies: largeBodies,
  parsers: parserCosts,
  link: linkAndStart,
  doors: everyDoor,
  console: consolePicture,
};

const wanted = process.argv.slice(2);
if (wanted.some((name) => !(name in PARTS))) throw new Error(`The parts are: ${Object.keys(PARTS).join(", ")}`);
for (const [name, part] of Object.entries(PARTS))
  if (!wanted.length || wanted.includes(name)) await part().finally(cleanUp);
process.exit();
