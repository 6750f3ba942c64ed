import fs from "node:fs";
import { expect, test } from "vitest";
import { rowsIn } from "../src/cli/server/routine-input.ts";
import { identitiesOf, rowWith } from "../src/protocol/row-identity.ts";
import { temporary } from "./support/processes.ts";

async function read(content) {
  const file = `${temporary()}/rows.csv`;
  fs.writeFileSync(file, content);
  return (await rowsIn(file, ["NAME", "SUM"])).map(({ values }) => [values.NAME, values.SUM]);
}

test.each([
  ["commas", 'Name,Sum\nMüller,"1,5"\nBo,2\n'],
  ["semicolons under a title", "\ufeffsep=;\r\nKunden\r\n;\r\nname ; sum\r\nMüller;1,5\r\n;\r\nBo;2"],
  ["tabs in UTF-16", Buffer.from("\ufeffName\tSum\r\nMüller\t1,5\r\nBo\t2\r\n", "utf16le")],
])("a file of rows with %s gives the same values", async (_, content) => {
  expect(await read(content)).toEqual([
    ["Müller", "1,5"],
    ["Bo", "2"],
  ]);
});

test.each([
  [Buffer.from("Name,Sum\nMüller,1\n", "latin1"), /not in UTF-8/],
  ["Name,Amount\nAnn,1\n", /No line has the headings NAME, SUM. The first has Name, Amount/],
  ["Name,Sum\nAnn,1,5\n", /line 2, has 3 field/],
  ["Name,Town,Sum\nAnn,Ulm,1.5\nBo,Hof,2\nTotal,,3.50\n", /line 4, seems to hold a total/],
  ["Name,Sum\n,kg\nAnn,1\nBo,2\n", /line 2, seems to hold units/],
])("a file that could be misread is refused, with the cause (%#)", async (content, cause) => {
  await expect(read(content)).rejects.toThrow(cause);
});

const list = (...rows) =>
  rows.map((row, id) => ({ id, y: id, cells: row.split("|").map((text) => ({ path: [], text, links: [] })) }));

test.each([
  ["a changed status", ["1|Ann|open", "2|Bo|open"], 1, ["1|Ann|open", "2|Bo|paid"], 1],
  ["a neighbour gone, and new numbers", ["1|Ann|open", "2|Bo|open", "3|Cy|open"], 1, ["1|Bo|open", "2|Cy|open"], 0],
  [
    "itself gone, and its number passed on",
    ["1|Ann|open", "2|Bo|open", "3|Cy|open"],
    1,
    ["1|Ann|open", "2|Cy|open"],
    undefined,
  ],
  ["rows that differ only by a time", ["Backup|10:00", "Backup|10:05"], 0, ["Backup|10:05"], undefined],
  ["twins", ["Tea|1", "Tea|1", "Salt|2"], 1, ["Tea|1", "Tea|1"], 1],
])("a row is found again, or not at all, after %s", (_, before, at, after, expected) => {
  expect(rowWith(identitiesOf(list(...before), "")[at], list(...after))?.id).toBe(expected);
});
