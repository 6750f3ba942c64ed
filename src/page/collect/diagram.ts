import { type Box, mark, type Point } from "../../protocol/view.ts";
import { overlaps } from "../dom/geometry.ts";
import { idOf } from "../dom/ids.ts";
import { listening } from "../facts/affordance.ts";
import { clean } from "../facts/secrets.ts";
import { print, quote } from "./print.ts";
import type { Reader, Visit } from "./scope.ts";

const PORT = /port|handle|anchor|connector|socket/i;
const SHAPES = "rect,circle,ellipse,polygon";
/** A wire ends at most this far from its node. */
const REACH = 14;

function sideOf(part: Box, whole: Box): string {
  const across = (part.left + part.right - whole.left - whole.right) / (whole.right - whole.left);
  if (Math.abs(across) > 0.5) return across > 0 ? "right" : "left";
  return part.top + part.bottom > whole.top + whole.bottom ? "bottom" : "top";
}

/** A shape has no words of its own. It is the node whose label lies on it, or a part of that node. */
export function shapeName(shape: Element): string | undefined {
  let node = shape.parentElement;
  for (let depth = 0; node instanceof SVGGElement && depth < 3; depth++, node = node.parentElement) {
    const labels = [...node.querySelectorAll("text")].filter((one) => one.checkVisibility() && one.textContent.trim());
    const [label] = labels;
    if (labels.length > 3) break;
    if (!label) continue;
    const [box, own] = [label.getBoundingClientRect(), shape.getBoundingClientRect()];
    const words = clean(label.textContent).trim();
    return overlaps(box, own) && own.width > box.width / 2
      ? words
      : `${words} ${sideOf(own, node.getBoundingClientRect())}`;
  }
  return undefined;
}

/** The places on a node from which a wire is drawn, and its own small buttons, to follow the node on its line. */
export function portsOf(reader: Reader, { element: node, box, style }: Visit, name: string): string {
  const counts = new Map<string, number>();
  const ports = [...node.querySelectorAll(SHAPES)].flatMap((element) => {
    const own = element.getBoundingClientRect();
    const { cursor, visibility } = getComputedStyle(element);
    const classes = `${element.classList} ${element.parentElement?.classList}`;
    const isPort = cursor === "crosshair" || (PORT.test(classes) && listening.has(element));
    const isSmall = own.width > 2 && own.width < box.width / 3 && visibility === "visible";
    if (!isSmall || !(isPort || (cursor === "pointer" && style.cursor !== cursor))) return [];
    const kind = `${sideOf(own, box)} ${isPort ? "port" : "button"}`;
    const count = (counts.get(kind) ?? 0) + 1;
    counts.set(kind, count);
    const part = count > 1 ? `${kind} ${count}` : kind;
    reader.out.named.push({ element, role: "clickable", names: [part, `${name} ${part}`] });
    return ` ${print(element, { role: "clickable", name: part })}`;
  });
  return ports.slice(0, 12).join("");
}

function endsOf(wire: SVGGeometryElement): Point[] {
  const [length, matrix] = [wire.getTotalLength(), wire.getScreenCTM()];
  if (!matrix || length < 10) return [];
  return [0, length].map((at) => wire.getPointAtLength(at).matrixTransform(matrix));
}

/** Writes a line for each wire that joins two of the nodes that have been named since `from`. */
export function readWires(reader: Reader, { element: svg, box, scope }: Visit, from: number): void {
  const nodes = reader.out.named
    .slice(from)
    .filter(({ element }) => element instanceof SVGGElement)
    .map((node) => ({ ...node, box: node.element.getBoundingClientRect() }));
  if (nodes.length < 2 || nodes.length > 200) return;
  const nodeAt = ({ x, y }: Point) =>
    nodes.find((node) => overlaps(node.box, { left: x - REACH, right: x + REACH, top: y - REACH, bottom: y + REACH }));
  const said = new Set<string>();
  for (const wire of [...svg.querySelectorAll<SVGGeometryElement>("path,line,polyline")].slice(0, 2000)) {
    if (!wire.checkVisibility({ visibilityProperty: true }) || nodes.some(({ element }) => element.contains(wire)))
      continue;
    const [start, end] = endsOf(wire).map(nodeAt);
    const key = start && end && start !== end && `${idOf(start.element)} ${idOf(end.element)}`;
    if (!key || said.has(key)) continue;
    said.add(key);
    const text = `wire ${quote(start.names[0] ?? "")} → ${quote(end.names[0] ?? "")} ${mark(idOf(wire))}`;
    reader.own({ element: wire, style: getComputedStyle(wire), display: "inline", box, scope }, text, { alone: true });
  }
}
