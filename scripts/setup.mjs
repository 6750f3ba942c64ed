// Installs and builds what is missing. `browser` and `test` also see to the system packages that each needs.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createInterface } from "node:readline/promises";

process.chdir(new URL("..", import.meta.url).pathname);

const has = (command) => spawnSync("sh", ["-c", `PATH="$PATH:/usr/sbin" command -v ${command}`]).status === 0;
const modified = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command, args, env = {}) {
  const { status } = spawnSync(command, args, { stdio: ["inherit", 2, 2], env: { ...process.env, ...env } });
  if (status !== 0) process.exit(status ?? 1);
}

const BROWSERS = [
  "google-chrome",
  "google-chrome-stable",
  "chromium",
  "chromium-browser",
  "microsoft-edge",
  "brave-browser",
];
/** Debian's packages, each with the test of whether it is there. */
const NEEDS = {
  browser: { chromium: () => BROWSERS.some(has) },
  test: {
    chromium: () => has("chromium"),
    xvfb: () => has("Xvfb"),
    xdotool: () => has("xdotool"),
    openbox: () => has("openbox"),
    "openssh-server": () => has("sshd"),
    "openssh-client": () => has("ssh"),
    "gnome-keyring": () => has("gnome-keyring-daemon"),
    dbus: () => has("dbus-run-session"),
    systemd: () => has("systemd-analyze"),
    iproute2: () => has("ip"),
    procps: () => has("ps"),
    python3: () => has("python3"),
    pass: () => has("pass"),
    gnupg: () => has("gpg-agent"),
    keepassxc: () => has("keepassxc-cli"),
    oathtool: () => has("oathtool"),
    openssl: () => has("openssl"),
    "fonts-liberation": () => fs.existsSync("/usr/share/fonts/truetype/liberation"),
  },
  bench: {
    "python3.11-doc": () => fs.existsSync("/usr/share/doc/python3.11/html"),
    "postgresql-doc-15": () => fs.existsSync("/usr/share/doc/postgresql-doc-15/html"),
    "debian-reference-en": () => fs.existsSync("/usr/share/debian-reference"),
    dokuwiki: () => fs.existsSync("/usr/share/dokuwiki"),
    "php-cli": () => has("php"),
    wordpress: () => fs.existsSync("/usr/share/wordpress"),
    "wordpress-theme-twentytwentythree": () =>
      fs.existsSync("/usr/share/wordpress/wp-content/themes/twentytwentythree"),
    "mariadb-server": () => has("mariadbd"),
    curl: () => has("curl"),
    fossil: () => has("fossil"),
    adminer: () => fs.existsSync("/usr/share/adminer"),
    "php-sqlite3": () => spawnSync("php", ["--ri", "sqlite3"]).status === 0,
    "hledger-web": () => has("hledger-web"),
  },
};

async function agreed(question) {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `);
  terminal.close();
  return /^y/i.test(answer.trim());
}

async function systemPackages(needs) {
  const missing = Object.keys(needs).filter((name) => !needs[name]());
  if (!missing.length) return;
  const packages = [...missing, ...(missing.includes("chromium") ? ["chromium-sandbox"] : [])];
  const install = `apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ${packages.join(" ")}`;
  if (has("apt-get") && process.getuid() === 0) return run("sh", ["-c", install]);
  if (has("apt-get") && (await agreed(`Install ${missing.join(", ")} with sudo?`)))
    return run("sudo", ["sh", "-c", install]);
  console.error(`Missing: ${missing.join(", ")}. On Debian, run:\n  sudo sh -c '${install}'`);
  process.exit(1);
}

const purposes = process.argv.slice(2);
if (process.platform === "linux") await systemPackages(Object.assign({}, ...purposes.map((purpose) => NEEDS[purpose])));
else if (purposes.includes("test")) {
  console.error("The tests need Linux, for Xvfb and sshd.");
  process.exit(1);
}

const outdated =
  modified("node_modules/.package-lock.json") < modified("package-lock.json") || !fs.existsSync("node_modules/esbuild");
// `installed` is for the prepare script, which npm runs at the end of its own install.
if (outdated && !purposes.includes("installed"))
  run("npm", ["ci", "--include=dev", "--no-audit", "--no-fund"], {
    npm_config_dry_run: "false",
    npm_config_global: "false",
  });

const sources = [
  ...fs.readdirSync("src", { recursive: true }).map((file) => `src/${file}`),
  "package.json",
  "scripts/build.mjs",
];
if (sources.some((file) => modified(file) > modified("dist/THIRD-PARTY.txt")))
  run(process.execPath, ["scripts/build.mjs"]);
