import type { Box, Point } from "../../protocol/view.ts";
import { nodesIn, speaksForContent } from "../../view/node.ts";
import { quote } from "../../view/print.ts";
import { overlaps } from "../dom/geometry.ts";
import { findElement } from "../dom/ids.ts";
import { listening } from "../facts/affordance.ts";
import { clean } from "../facts/secrets.ts";
import type { Visit, Walk } from "./scope.ts";

const PORT = /port|handle|anchor|connector|socket/i;
const SHAPES = "rect,circle,ellipse,polygon";
/** A wire ends at most this far from its node. */
const REACH = 14;
const MOST_PORTS = 12;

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

function endsOf(wire: SVGGeometryElement): Point[] {
  const [length, matrix] = [wire.getTotalLength(), wire.getScreenCTM()];
  if (!matrix || length < 10) return [];
  return [0, length].map((at) => wire.getPointAtLength(at).matrixTransform(matrix));
}

/** The places on a node from which a wire is drawn, and its own small buttons, to follow the node on its line. */
export function addPorts(walk: Walk, { element: shape, box, style, scope, node }: Visit): void {
  const counts = new Map<string, number>();
  let added = 0;
  node.alone = true;
  for (const element of shape.querySelectorAll(SHAPES)) {
    const own = element.getBoundingClientRect();
    const { cursor, visibility } = getComputedStyle(element);
    const classes = `${element.classList} ${element.parentElement?.classList}`;
    const isPort = cursor === "crosshair" || (PORT.test(classes) && listening.has(element));
    const isSmall = own.width > 2 && own.width < box.width / 3 && visibility === "visible";
    if (!isSmall || !(isPort || (cursor === "pointer" && style.cursor !== cursor)) || ++added > MOST_PORTS) continue;
    const kind = `${sideOf(own, box)} ${isPort ? "port" : "button"}`;
    const count = (counts.get(kind) ?? 0) + 1;
    counts.set(kind, count);
    const name = count > 1 ? `${kind} ${count}` : kind;
    walk.add(node, element, own, scope, {
      role: "clickable",
      name,
      nameSource: "label",
      aliases: [`${node.name} ${name}`],
    });
  }
}

/** Adds each wire that joins two of a diagram's nodes. */
export function addWires(walk: Walk, { element: svg, box, scope, node: diagram }: Visit): void {
  const nodes = nodesIn(diagram).filter((node) => node.tag === "g" && speaksForContent(node));
  if (nodes.length < 2 || nodes.length > 200) return;
  const nodeAt = ({ x, y }: Point) =>
    nodes.find((node) => overlaps(node.box, { left: x - REACH, right: x + REACH, top: y - REACH, bottom: y + REACH }));
  const said = new Set<string>();
  for (const wire of [...svg.querySelectorAll<SVGGeometryElement>("path,line,polyline")].slice(0, 2000)) {
    if (!wire.checkVisibility({ visibilityProperty: true }) || nodes.some(({ id }) => findElement(id)?.contains(wire)))
      continue;
    const [start, end] = endsOf(wire).map(nodeAt);
    const key = start && end && start !== end && `${start.id} ${end.id}`;
    if (!key || said.has(key)) continue;
    said.add(key);
    walk.add(diagram, wire, box, scope, {
      role: "wire",
      name: `${quote(start.name)} → ${quote(end.name)}`,
      alone: true,
      block: true,
    });
  }
}
