// `npm run corpus -- NAME [FILE.html]` adds a page to test/corpus, or writes anew what is expected of the pages whose names have NAME.
import fs from "node:fs";
import path from "node:path";
import { CORPUS, corpusPages, expectedFile, transcript } from "../test/support/corpus.ts";
import { cleanUp } from "../test/support/processes.ts";
import { startReader } from "../test/support/reader.ts";

const [name, file] = process.argv.slice(2);
if (name && file) {
  fs.mkdirSync(path.dirname(path.join(CORPUS, name)), { recursive: true });
  fs.copyFileSync(file, path.join(CORPUS, `${name}.html`), fs.constants.COPYFILE_EXCL);
}
const pages = corpusPages().filter((page) => name && page.includes(name));
if (!pages.length) {
  console.error("No page has that name. Add one with: npm run corpus -- tables/pinned-columns saved.html");
  process.exit(2);
}
const tab = await (await startReader(CORPUS))();
for (const page of pages) {
  const [text, expected] = [await transcript(tab, page), expectedFile(page)];
  if (fs.existsSync(expected) && fs.readFileSync(expected, "utf8") === text) continue;
  fs.writeFileSync(expected, text);
  console.log(`=== ${page}\n${text}`);
}
console.log("Read each file that is printed above before you commit it.");
await cleanUp();
