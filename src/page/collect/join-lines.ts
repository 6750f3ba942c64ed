import { MARKS } from "../../protocol/view.ts";
import { boxOfElement } from "../dom/geometry.ts";
import { isMarkedRow, isRow, peersOf } from "../facts/record.ts";
import type { Reader, Scope, Visit } from "./scope.ts";
import type { Placed } from "./writer.ts";

/** Parts that stand side by side are one line up to this height. Taller ones are columns. */
const BAND_HEIGHT = 64;
const ROW_HEIGHT = 140;
const CARD_HEIGHT = 440;
const LONGEST = 500;

const lengthOf = (lines: Placed[]): number => lines.reduce((sum, { text }) => sum + text.replace(MARKS, "").length, 0);
const endsInRef = (text: string): boolean => text.endsWith("\u0002");

/** A ref or a role shows where one part ends. Between plain words a bar does. */
function separator(before: Placed, after: Placed, container: Element, refless: boolean): string {
  if (refless && endsInRef(before.text) && after.element !== container && after.text.includes("\u0001")) return " | ";
  if (endsInRef(before.text) || after.kind === "control" || /[:,·•|]$/.test(before.text) || /^[·•|]/.test(after.text))
    return " ";
  return before.element === container || after.element === container ? " " : " | ";
}

const TOGGLE = /^(checkbox|radio|switch) ("(?:[^"\\]|\\.)*")/;

/** A checkbox is often named by words that its row shows as well. They are said once. */
function withoutEchoes(parts: Placed[]): Placed[] {
  const toggle = parts.find(({ text }) => TOGGLE.test(text));
  const [head = "", role, quoted = '""'] = TOGGLE.exec(toggle?.text ?? "") ?? [];
  const name: string = JSON.parse(quoted);
  if (!toggle) return parts;
  const echo = parts.find(({ text }) => text === name);
  if (echo) return parts.filter((part) => part !== echo);
  const shown = parts.flatMap((part) => (part === toggle ? [] : part.atoms.map(({ text }) => text.trim())));
  const repeated = shown.find((text) => text.length >= 8 && name.includes(text));
  if (!repeated) return parts;
  const rest = name
    .replace(repeated, "")
    .replace(/["“”']{2}/, "")
    .trim();
  const text = `${role}${rest && ` ${JSON.stringify(rest)}`}${toggle.text.slice(head.length)}`;
  return parts.map((part) => (part === toggle ? { ...part, text } : part));
}

function joined(all: Placed[], element: Element, refless: boolean): Placed[] {
  const parts = withoutEchoes(all);
  const [first] = parts;
  if (!first || all.length < 2) return all;
  const gap = (part: Placed, at: number) => (at ? separator(parts[at - 1] ?? first, part, element, refless) : "");
  const line: Placed = {
    ...first,
    text: parts.map((part, at) => gap(part, at) + part.text).join(""),
    kind: parts.some(({ kind }) => kind === "control") ? "control" : "text",
    margin: parts.every(({ margin }) => margin) || undefined,
    level: parts.find(({ level }) => level)?.level,
    row: false,
    element,
    atoms: parts.flatMap(({ atoms }) => atoms),
  };
  return [line];
}

/** A menu that hangs from a row is no part of it, and follows it. */
function apartFromMenus(lines: Placed[], { layer }: Scope): [own: Placed[], menus: Placed[]] {
  return [lines.filter((line) => line.layer === layer), lines.filter((line) => line.layer !== layer)];
}

const joinable = (lines: Placed[]): boolean =>
  lines.every(
    ({ alone, kind, hidden, pinned }) =>
      !alone && kind !== "frame" && hidden !== "folded" && pinned === lines[0]?.pinned,
  ) && lengthOf(lines) <= LONGEST;

/** A child of a container, and the index of the first line that it wrote. */
export interface Part {
  start: number;
  box: DOMRect;
}

function bandsOf(start: number, parts: Part[]): Array<{ start: number; top: number; bottom: number }> {
  const bands: ReturnType<typeof bandsOf> = [];
  for (const { start: from, box } of parts) {
    const band = bands.at(-1);
    if (band && box.top < band.bottom - 2 && box.bottom > band.top + 2) {
      band.top = Math.min(band.top, box.top);
      band.bottom = Math.max(band.bottom, box.bottom);
    } else bands.push({ start: band ? from : start, top: box.top, bottom: box.bottom });
  }
  return bands;
}

/** Makes one line of each run of children that stand side by side, as in a flex row or in a grid that has no row elements. */
export function joinBands({ out, request }: Reader, { element, scope }: Visit, start: number, parts: Part[]): void {
  const bands = bandsOf(start, parts);
  const rest = out.lines.splice(start);
  for (const [at, band] of bands.entries()) {
    const all = rest.slice(band.start - start, (bands[at + 1]?.start ?? Number.POSITIVE_INFINITY) - start);
    const [lines, menus] = band.bottom - band.top > BAND_HEIGHT ? [[], []] : apartFromMenus(all, scope);
    const joins = lines.length > 1 && joinable(lines) && lines.filter(({ row }) => row).length <= 1;
    const one =
      joins && joined(lines, element, request.mode === "text").map((line) => ({ ...line, row: bands.length > 2 }));
    for (const line of one ? [...one, ...menus] : all) out.lines.push(line);
  }
}

function fitsOneLine(lines: Placed[], { element, box }: Visit, peers: number): boolean {
  const rows = lines.filter(({ row }) => row);
  const isList = rows.length > (box.height > ROW_HEIGHT ? 1 : 2) || rows.some(({ marked }) => marked);
  const headings = lines.filter(({ level }) => level);
  if (isList || !joinable(lines) || headings.length > 1 || headings[0]?.level === 1) return false;
  if (box.height <= ROW_HEIGHT) return isMarkedRow(element) || peers > 1 || lines.length <= 5;
  const isForm = element.querySelector("input:not([type=checkbox],[type=hidden]),textarea,select") !== null;
  return peers > 0 && lines.length <= 8 && lengthOf(lines) <= 300 && !isForm;
}

/** Makes one line of what a row wrote since `start`, unless it is too much for one, or is itself a list. */
export function joinRow({ out, request }: Reader, visit: Visit, start: number): void {
  const { element, box, scope } = visit;
  const count = out.lines.length - start;
  if (!count || count > 60 || box.height > CARD_HEIGHT || !isRow(element)) return;
  const [lines, menus] = apartFromMenus(out.lines.slice(start), scope);
  const peers = peersOf(element);
  if (!lines.length || lines.length > 14 || (lines.length > 1 && !fitsOneLine(lines, visit, peers.length))) return;
  const stacked = peers.some((peer) => Math.abs(boxOfElement(peer).top - box.top) > 4);
  const row = stacked || box.height > BAND_HEIGHT || (!peers.length && box.width > 200);
  const twins =
    lines.some(({ text }) => text.includes("\u0001")) &&
    peers.some(({ className }) => className && className === element.className);
  const marked = isMarkedRow(element) || twins;
  const line = joined(lines, element, request.mode === "text").map((one) => ({
    ...one,
    row,
    marked,
  }));
  out.lines.splice(start, count, ...line, ...menus);
}
