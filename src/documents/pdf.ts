import { fileURLToPath } from "node:url";
import type { PDFPageProxy } from "pdfjs-dist";
import "./pdf-globals.ts";
import { layOut, type Run } from "./pdf-layout.ts";
import type { Sections } from "./protocol.ts";

await import("pdfjs-dist/legacy/build/pdf.worker.mjs");
const { getDocument, OPS } = await import("pdfjs-dist/legacy/build/pdf.mjs");

/** The flags Hidden and NoView of an annotation. */
const UNSEEN = 2 | 32;
const PICTURES = [OPS.paintImageXObject, OPS.paintImageMaskXObject, OPS.paintInlineImageXObject];

/** The page's text and what is typed into its form fields and text boxes, turned so that most of the text runs to the right. */
async function runsOf(page: PDFPageProxy): Promise<Run[]> {
  const items = (await page.getTextContent()).items.filter((item) => "str" in item);
  const quarterOf = ([a, b]: number[]) => (Math.round(Math.atan2(b ?? 0, a ?? 1) / (Math.PI / 2)) + 4) % 4;
  const lettersIn = (quarter: number) =>
    items.reduce((sum, { transform, str }) => sum + (quarterOf(transform) === quarter ? str.length : 0), 0);
  const letters = [0, 1, 2, 3].map(lettersIn);
  const angle = (letters.indexOf(Math.max(...letters)) * Math.PI) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const place = (text: string, x: number, y: number, width: number, size: number): Run => {
    const left = x * cos + y * sin;
    return { text, left, right: left + width, baseline: x * sin - y * cos, size: size || 1 };
  };
  const runs = items.map(({ str, width, transform: [, , c, d, x, y] }) => place(str, x, y, width, Math.hypot(c, d)));
  for (const annotation of await page.getAnnotations()) {
    const { subtype, contentsObj, fieldValue, rect, hidden, checkBox, radioButton, buttonValue } = annotation;
    const typed = subtype === "FreeText" ? contentsObj?.str || annotation.textContent?.join(" ") : fieldValue;
    const ticked = fieldValue !== "Off" && (checkBox || fieldValue === buttonValue);
    const text = checkBox || radioButton ? (ticked ? "[x]" : "[ ]") : String(typed ?? "");
    const [left, bottom, right, top] = rect ?? [];
    if (text && rect && !hidden && !(annotation.annotationFlags & UNSEEN))
      runs.push(place(text, left, Math.max(bottom + 3, top - 14), right - left, 10));
  }
  return runs;
}

export async function open(bytes: Buffer): Promise<Sections> {
  const document = await getDocument({
    data: new Uint8Array(bytes),
    // Chinese, Japanese and Korean files refer to these character maps by name.
    cMapUrl: fileURLToPath(new URL("cmaps/", import.meta.url)),
    verbosity: 0,
  }).promise;
  return {
    count: document.numPages,
    async read(number) {
      const page = await document.getPage(number);
      const text = layOut(await runsOf(page));
      const scanned = !text && (await page.getOperatorList()).fnArray.some((step) => PICTURES.includes(step));
      page.cleanup();
      return { number, text, scanned };
    },
  };
}
