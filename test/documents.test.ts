import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { strToU8, zipSync } from "fflate";
import { beforeAll, expect, test } from "vitest";
import { readerFlags } from "../src/documents/reader-process.ts";
import { REPO } from "./support/processes.ts";
import { attachment } from "./support/site.ts";
import { startWorld } from "./support/world.ts";

let site, bridge, agent, show;
beforeAll(async () => {
  ({ site, bridge, agent, show } = await startWorld());
});

const readFirst = ({ sourceId, files: [{ file }] }, more) =>
  agent.call("mcp_artifact_read", { sourceId, file, ...more });
const download = (bytes, name) => agent.go(site.page(attachment(Buffer.from(bytes), name)));
const read = async (bytes, name, more) => readFirst(await download(bytes, name), more);

async function printed(html) {
  await show(html);
  return fs.readFileSync((await agent.import(await agent.ok("browser_pdf_save"))).path);
}

const OFFICE = "http://schemas.openxmlformats.org";
const archive = (parts) =>
  zipSync(
    Object.fromEntries(
      Object.entries(parts).map(([name, part]) => [name, typeof part === "string" ? strToU8(part) : part]),
    ),
  );

function workbook(sheets) {
  const numbered = (each) => Object.keys(sheets).map((name, at) => each(name, at + 1));
  const cell = (value, column, row) =>
    `<c r="${"ABC"[column]}${row}"${typeof value === "number" ? `><v>${value}</v>` : ` t="inlineStr"><is><t>${value}</t></is>`}</c>`;
  const rowsOf = (rows) =>
    rows
      .map((row, at) => `<row r="${at + 1}">${row.map((value, column) => cell(value, column, at + 1)).join("")}</row>`)
      .join("");
  return archive({
    "xl/workbook.xml": `<workbook xmlns="${OFFICE}/spreadsheetml/2006/main" xmlns:r="${OFFICE}/officeDocument/2006/relationships"><sheets>${numbered((name, n) => `<sheet name="${name}" sheetId="${n}" r:id="s${n}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships xmlns="${OFFICE}/package/2006/relationships">${numbered((_, n) => `<Relationship Id="s${n}" Type="${OFFICE}/officeDocument/2006/relationships/worksheet" Target="worksheets/sheet${n}.xml"/>`).join("")}</Relationships>`,
    ...Object.fromEntries(
      numbered((name, n) => [
        `xl/worksheets/sheet${n}.xml`,
        `<worksheet xmlns="${OFFICE}/spreadsheetml/2006/main"><sheetData>${rowsOf(sheets[name])}</sheetData></worksheet>`,
      ]),
    ),
  });
}

test("an address that is a PDF answers with its first page, and a table's rows keep their empty cells", async () => {
  const pdf = await printed(
    `<h1>Statement</h1><table width=100%><tr><td>Item<td>Debit<td>Credit<tr><td>Rent<td>900.00<td><tr><td>Refund<td><td>12.50</table><p style="break-before:page">Small print`,
  );
  const opened = await agent.go(
    site.page((response) => void response.setHeader("content-type", "application/pdf").end(pdf)),
  );
  expect(opened.page).toMatch(/Statement\nItem \| Debit \| Credit\nRent \| 900.00 \|\nRefund \| \| 12.50/);
  expect(opened.page).not.toContain("Small print");
  expect((await readFirst(opened, { page: 2 })).page).toMatch(/page 2 of 2.*\nSmall print/);
  expect((await readFirst(opened, { page: 3 })).text).toContain("has 2 page(s)");
  expect((await read(Buffer.concat([pdf.subarray(0, 200), Buffer.from("\n%%EOF\n")]), "torn.pdf")).text).toMatch(
    /^error unreadable.*damaged/,
  );
  const scan = await printed(`<canvas id=c></canvas><script>c.getContext("2d").fillText("Only ink", 20, 20)</script>`);
  expect((await read(scan, "scan.pdf")).text).toMatch(/^error unreadable.*scanned/);
});

test("what was typed into a box on a PDF is read", async () => {
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Annots[4 0 R 5 0 R]>>",
    "<</Type/Annot/Subtype/FreeText/Rect[20 200 200 220]/DA(/Helv 10 Tf)/Contents(Paid on 3 May)>>",
    "<</Type/Annot/Subtype/FreeText/F 2/Rect[20 100 200 120]/DA(/Helv 10 Tf)/Contents(Unseen)>>",
  ];
  const pdf = `%PDF-1.4\n${objects.map((one, at) => `${at + 1} 0 obj\n${one}\nendobj\n`).join("")}trailer\n<</Root 1 0 R>>\n%%EOF`;
  expect((await read(pdf, "noted.pdf")).page).toMatch(/---\nPaid on 3 May$/);
});

test("Excel is read by sheet, and Word with its tables, also with a workbook embedded in it", async () => {
  const book = await download(workbook({ Costs: [["Tea", 4.5]], Staff: [["Zoë", "Cook"]] }), "book.bin");
  expect((await readFirst(book)).page).toMatch(/Costs.*\n\| Tea \| 4\.5 \|\n.*Staff.*\n\| Zoë \| Cook/);
  expect((await readFirst(book, { page: 2 })).page).not.toContain("Tea");
  const paragraph = (text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;
  const letter = zipSync(
    {
      "word/embeddings/chart.xlsx": workbook({ Chart: [[1]] }),
      "word/document.xml": strToU8(
        `<w:document xmlns:w="${OFFICE}/wordprocessingml/2006/main"><w:body>${paragraph("Dear Ann")}<w:tbl><w:tr><w:tc>${paragraph("Total")}</w:tc><w:tc>${paragraph("88")}</w:tc></w:tr></w:tbl></w:body></w:document>`,
      ),
    },
    { level: 0 },
  );
  expect((await read(letter, "letter.docx")).page).toMatch(/Dear Ann\n.*Total \| 88/);
  const locked = Buffer.concat([Buffer.from("d0cf11e0a1b11ae1", "hex"), Buffer.from("EncryptedPackage", "utf16le")]);
  expect((await read(locked, "locked.xlsx")).text).toMatch(/^error unreadable.*encrypted/);
});

test("an encoding that had to be guessed is named, and one bad byte spoils nothing else", async () => {
  const russian = "Счет за январь, сумма к оплате и остаток на конец месяца по договору.\n";
  const bytes = [...russian.repeat(3)].map((letter) => letter.charCodeAt(0) - (letter > "z" ? 0x350 : 0));
  expect((await read(bytes, "a.csv")).text).toMatch(/Счет за январь.*windows-1251/s);
  const stray = Buffer.concat([
    Buffer.from("Zoë,Müller,été,größer\n".repeat(5)),
    Buffer.from([0xff, 0]),
    Buffer.from("ende"),
  ]);
  expect((await read(stray, "b.csv")).page).toMatch(/^Zoë,Müller.*ende$/s);
});

test("the flags that confine the reader keep it out of the bridge's root", async () => {
  const file = `${bridge.root}/${fs.readdirSync(bridge.root).find((name) => name.endsWith(".json"))}`;
  const attempt = (flags) =>
    spawnSync(process.execPath, [...flags, "-e", `require("fs").readFileSync(${JSON.stringify(file)})`]);
  expect(String(attempt(readerFlags(`${REPO}/dist/reader`)).stderr)).toContain("ERR_ACCESS_DENIED");
  expect(attempt([]).status).toBe(0);
});
