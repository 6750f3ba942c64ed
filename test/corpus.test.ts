import fs from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { CORPUS, corpusPages, expectedFile, transcript } from "./support/corpus.ts";
import { startReader } from "./support/reader.ts";

let tab;
beforeAll(async () => {
  tab = await (await startReader(CORPUS))();
});

test.each(corpusPages())("%s reads as the file beside it says", async (page) => {
  expect(await transcript(tab, page)).toBe(fs.readFileSync(expectedFile(page), "utf8"));
});
