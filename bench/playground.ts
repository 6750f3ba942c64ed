// `npm run playground DIR APP… [SIDE…]` starts apps for each side, signed in, and writes a command for each side into DIR.
// A model that has only a shell can then be given the same job through each. It runs until it is interrupted.
// With `round-1` or `round-2` it starts the apps of `blind/` behind a slow link, and writes their jobs into DIR too.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { atEnd, cleanUp, temporary } from "../test/support/processes.ts";
import { startRound } from "./blind/index.ts";
import { APPS } from "./jobs/apps/index.ts";
import { counted, nothingUsed, SIDES } from "./jobs/sides.ts";
import { startSlowLink } from "./slow-link.ts";

const [given, ...all] = process.argv.slice(2);
const round = all.map((word) => /^round-([12])$/.exec(word)?.[1]).find(Boolean);
const words = all.filter((word) => word !== `round-${round}`);
if (!given || words.some((word) => !(word in APPS || word in SIDES)))
  throw new Error(`Give a folder, then any of: ${[...Object.keys(APPS), ...Object.keys(SIDES)].join(", ")}`);
const directory = path.resolve(given);
const chosen = words.filter((word) => word in SIDES);

async function answer(side, name, used, tool, body) {
  if (tool === "used") return JSON.stringify({ ...used, ms: Math.round(used.ms) });
  if (tool === "judge") return JSON.stringify(await side.judge(JSON.parse(body)), null, 1);
  if (tool === "reset") return JSON.stringify(Object.assign(used, nothingUsed()));
  if (tool === "tools") {
    const { tools } = await side.client.listTools();
    return [side.client.getInstructions() ?? "", ...tools.map((one) => JSON.stringify(one))].join("\n");
  }
  const { text, raw } = await counted(side, used, tool, JSON.parse(body || "{}"));
  const pictures = (raw?.content ?? [])
    .filter(({ type }) => type === "image")
    .map(({ data, mimeType }) => {
      const file = path.join(directory, `${name}-${Date.now()}.${mimeType.split("/")[1]}`);
      fs.writeFileSync(file, data, "base64");
      return `Picture: ${file}`;
    });
  fs.appendFileSync(path.join(directory, `${name}.log`), `> ${tool} ${body}\n${text}\n\n`);
  return [text, ...pictures].join("\n");
}

async function offer(name) {
  const [side, used, socket] = [
    await SIDES[name](round ? await startSlowLink() : []),
    nothingUsed(),
    `${temporary()}/socket`,
  ];
  const server = http.createServer(async (request, response) => {
    const body = String(Buffer.concat(await request.toArray()));
    response.end(`${await answer(side, name, used, request.url.slice(1), body).catch(String)}\n`);
  });
  await once(server.listen(socket), "listening");
  atEnd(() => server.close());
  const script = `#!/bin/sh\n[ "$2" = - ] && body=@- || body="$2"\nexec curl -s --unix-socket ${socket} --data-binary "$body" "http://localhost/$1"\n`;
  fs.writeFileSync(path.join(directory, name), script, { mode: 0o755 });
  console.log(`${path.join(directory, name)} TOOL JSON   (JSON may be - for stdin; also: tools, used, reset, judge)`);
  if (round) {
    const { text, judge } = await startRound(Number(round));
    side.judge = judge;
    fs.writeFileSync(path.join(directory, `${name}-jobs.txt`), text);
  }
  for (const word of words.filter((one) => one in APPS)) {
    const app = await APPS[word]();
    await app.signIn?.(side.chrome);
    console.log(`  ${word}: ${app.url}\n    stored: ${app.storedAt}`);
  }
}

try {
  fs.mkdirSync(directory, { recursive: true });
  for (const name of chosen.length ? chosen : ["bridge", "playwright"]) await offer(name);
  console.log(`Ready. To stop: kill ${process.pid}`);
  await Promise.race(["SIGINT", "SIGTERM"].map((signal) => once(process, signal)));
} finally {
  await cleanUp();
}
process.exit();
