import { strToU8, zipSync } from "fflate";
import { expect, test } from "vitest";
import { open as openExcel } from "../src/documents/excel.ts";
import { layOut } from "../src/documents/pdf-layout.ts";
import { open as openWord } from "../src/documents/word.ts";

const WHOLE = { picked: false, isEnough: () => false };
const archive = (parts: Record<string, string>) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]))));
const relations = (targets: Record<string, string>) =>
  `<Relationships>${Object.entries(targets).map(([id, target]) => `<Relationship Id="${id}" Target="${target}"/>`)}</Relationships>`;

function workbook(sheet: string, formats: string[] = [], properties = "") {
  const patterns = formats.map((code, at) => `<numFmt numFmtId="${200 + at}" formatCode='${code}'/>`);
  const styles = formats.map((code, at) => `<xf numFmtId="${/^#\d+$/.test(code) ? code.slice(1) : 200 + at}"/>`);
  return openExcel(
    archive({
      "xl/workbook.xml": `<workbook><workbookPr ${properties}/><sheets><sheet name="A" r:id="a"/><sheet name="B" state="hidden" r:id="a"/></sheets></workbook>`,
      "xl/_rels/workbook.xml.rels": relations({ a: "/xl/a.xml" }),
      "xl/styles.xml": `<styleSheet><numFmts>${patterns}</numFmts><cellXfs>${styles}</cellXfs></styleSheet>`,
      "xl/a.xml": `<worksheet>${sheet}</worksheet>`,
    }),
  );
}

test.each([
  ["[h]:mm:ss", "1.5625", "", "37:30:00"],
  ["[h]:mm", "-0.08333333333", "", "-2:00"],
  ["[h]:mm;-[h]:mm", "-0.08333333333", "", "-2:00"],
  ["h:mm", "-0.08333333333", 'date1904="1"', "-2:00"],
  ["#46", "1.5625", 'date1904="1"', "37:30:00"],
  ["00000", "2134", "", "02134"],
  ["0.0%", "0.075", "", "7.5%"],
  ["[$€-2]#,##0.00", "1234.5", "", "€1,234.50"],
  ['"$"#,##0.00', "1234.5", "", "$1,234.50"],
  ["#14", "45000", "", "2023-03-15"],
  ["#14", "45000", 'date1904="true"', "2027-03-16"],
  ["General", "0.30000000000000004", "", "0.3"],
  ["0.0.0[", "12", "", "12"],
])("the format %s shows %s (%s) as %s", async (format, stored, properties, shown) => {
  const book = await workbook(`<row><c s="0"><v>${stored}</v></c></row>`, [format], properties);
  expect((await book.read(1, WHOLE)).text).toBe(`| ${shown} |`);
});

test("errors and formulas without a value are shown, and what is hidden is counted", async () => {
  const book = await workbook(
    `<cols><col min="2" max="2" hidden="1"/></cols>
     <row><c t="e"><v>#DIV/0!</v></c><c><v>666</v></c><c><f>SUM(A1:A2)</f><v/></c></row>
     <row hidden="true"><c><v>777</v></c></row><row><c r="C3" t="b"><v>1</v></c></row>`,
  );
  const { text, remarks } = await book.read(1, WHOLE);
  expect(text).toBe("| #DIV/0! | [=SUM(A1:A2)] |\n|  | TRUE |");
  expect(remarks?.join(" ")).toMatch(/1 hidden row.*1 hidden column.*1 formula/);
  expect(await book.read(2, WHOLE)).toEqual({ number: 2, text: "", hidden: true });
  expect((await book.read(2, { ...WHOLE, picked: true })).text).toBe(text);
});

test("a sheet that is too long ends at a row that is named", async () => {
  const book = await workbook(Array.from({ length: 9000 }, (_, at) => `<row><c><v>${at + 1}</v></c></row>`).join(""));
  const { text, remarks } = await book.read(1, { ...WHOLE, isEnough: (characters) => characters > 100 });
  expect(remarks?.[0]).toContain(`ends with row ${text.split("\n").length}.`);
});

test("Word's clauses keep their numbers, its margins are read, and hidden text is not", async () => {
  const run = (text: string, properties = "") => `<w:r><w:rPr>${properties}</w:rPr><w:t>${text}</w:t></w:r>`;
  const clause = (depth: number, text: string, list = 1) =>
    `<w:p><w:pPr><w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr></w:pPr>${run(text)}</w:p>`;
  const level = (depth: number, start: number, system: string, text: string) =>
    `<w:lvl w:ilvl="${depth}"><w:start w:val="${start}"/><w:numFmt w:val="${system}"/><w:lvlText w:val="${text}"/></w:lvl>`;
  const letter = await openWord(
    archive({
      "word/document.xml": `<w:document><w:body>${clause(0, "Rent")}${clause(1, "Due")}${clause(2, "monthly")}
        <w:p>${run("10")}${run("2", '<w:vertAlign w:val="superscript"/>')}${run("unseen", '<w:rStyle w:val="Aside"/>')}${run(" m")}${run("3", '<w:position w:val="8"/>')}<w:del>${run("gone")}</w:del></w:p>
        ${clause(0, "Term")}${clause(1, "Start")}${clause(0, "Annex", 2)}
        <w:sectPr><w:headerReference w:type="default" r:id="h"/><w:headerReference w:type="first" r:id="f"/><w:footerReference w:type="default" r:id="f"/></w:sectPr></w:body></w:document>`,
      "word/_rels/document.xml.rels": relations({ h: "h.xml", f: "f.xml" }),
      "word/h.xml": `<w:hdr><w:p>${run("DRAFT")}</w:p></w:hdr>`,
      "word/f.xml": `<w:ftr><w:p>${run("Account 4411")}</w:p></w:ftr>`,
      "word/styles.xml": `<w:styles><w:style w:styleId="Aside"><w:rPr><w:vanish/></w:rPr></w:style></w:styles>`,
      "word/numbering.xml": `<w:numbering><w:abstractNum w:abstractNumId="7">${level(0, 3, "decimal", "%1.")}${level(1, 1, "decimal", "%1.%2")}${level(2, 1, "lowerLetter", "(%3)")}</w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>
        <w:num w:numId="2"><w:abstractNumId w:val="7"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num></w:numbering>`,
    }),
  );
  const { text, remarks } = await letter.read(1, WHOLE);
  expect(text).toBe(
    "[Header] DRAFT\n3. Rent\n  3.1 Due\n    (a) monthly\n10² m³\n4. Term\n  4.1 Start\n1. Annex\n[Footer] Account 4411",
  );
  expect(remarks).toEqual(["6 character(s) of hidden text are left out."]);
});

test("a raised figure in a PDF stays raised", () => {
  const ten = { text: "10", left: 0, right: 12, baseline: 50, size: 12 };
  const two = { text: "2", left: 12, right: 16, baseline: 46, size: 8 };
  expect(layOut([ten, two])).toBe("10²");
  expect(layOut([ten, { ...two, baseline: 50 }])).toBe("102");
});
