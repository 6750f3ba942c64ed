import fs from "node:fs";
import path from "node:path";
import { REPO, temporary } from "./processes.ts";

/** Variables under which the CLI meets what pretend.cjs describes. */
export const pretend = (conditions) => ({
  NODE_OPTIONS: `--require ${JSON.stringify(path.join(REPO, "test/support/pretend.cjs"))}`,
  PRETEND: JSON.stringify(conditions),
});

/** Stand-ins for a desktop's programs. Each notes its arguments and environment, and then runs the given shell words. */
export function standIns(programs, folder = temporary()) {
  fs.mkdirSync(folder, { recursive: true });
  const write = (name, words = "") =>
    fs.writeFileSync(
      path.join(folder, name),
      `#!/bin/sh\n{ printf '%s\\n' "$@"; env; printf '\\0'; } >> '${folder}/${name}.log'\n${words}\n`,
      { mode: 0o755 },
    );
  for (const [name, words] of Object.entries(programs)) write(name, words);
  const told = {};
  return {
    folder,
    write,
    PATH: `${folder}:${process.env.PATH}`,
    /** What a program has been given since this was last asked. A NUL ends each run's record, so none is read half written. */
    seen(name) {
      const log = path.join(folder, `${name}.log`);
      const runs = fs.existsSync(log) ? fs.readFileSync(log, "utf8").split("\0").slice(0, -1) : [];
      const text = runs.slice(told[name]).join("");
      told[name] = runs.length;
      return text;
    },
  };
}

/** A PATH on which `chromium` alone sees these policies, in a mount namespace of its own. */
export function managedChromium(policies) {
  const folder = temporary();
  fs.mkdirSync(`${folder}/etc/policies/managed`, { recursive: true });
  fs.writeFileSync(`${folder}/etc/policies/managed/test.json`, JSON.stringify(policies));
  const inside = `mount --bind ${folder}/etc /etc/chromium && exec chromium "$@"`;
  const unshare = `unshare ${process.getuid() ? "-cm" : "-m"} --keep-caps`;
  return standIns({ chromium: `PATH='${process.env.PATH}' exec ${unshare} sh -c '${inside}' sh "$@"` }, folder).PATH;
}
