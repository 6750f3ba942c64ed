import { defineConfig } from "vitest/config";

const files = (...names: string[]) => names.map((name) => `test/${name}.test.ts`);

/** These go through long lists of cases, or start many processes. `npm run test:long` runs them, and `npm test` the rest. */
const LONG = files(
  "carrying",
  "chaos",
  "console-care",
  "console-slips",
  "extension",
  "last-requests",
  "lending",
  "package",
  "platforms",
  "playwright-transport",
  "profiles",
  "programs",
  "routines",
  "sign-in",
  "store-extension",
  "tunnel",
  "ways-out",
  "widgets",
  "writes",
);

/** These also run against a site that is slow to answer. */
const SLOW = files("actions", "batch", "extract", "files", "routines");

const project = (name: string, test: object) => ({ extends: true as const, test: { name, ...test } });
/** These also run through Playwright MCP. `BRIDGE_EXTENSION` runs every test through one extension only. */
const throughPlaywright = (name: string, include: string[]) =>
  process.env.BRIDGE_EXTENSION ? [] : [project(name, { include, env: { BRIDGE_EXTENSION: "playwright" } })];

export default defineConfig({
  test: {
    projects: [
      project("main", { include: files("*"), exclude: LONG }),
      project("long", { include: LONG }),
      project("long-slow", { include: SLOW, env: { BRIDGE_SLOW: "1" } }),
      ...throughPlaywright("main-playwright", files("story")),
      ...throughPlaywright(
        "long-playwright",
        files("actions", "desktop", "files", "carrying", "last-requests", "lending", "rules", "ways-out", "writes"),
      ),
    ],
    setupFiles: ["test/support/each-file.ts"],
    // Each file has a browser of its own, and spends much of its time waiting for it.
    maxWorkers: 3,
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
