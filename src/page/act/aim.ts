import type { Box, Point } from "../../protocol/view.ts";
import { describe } from "../collect/part.ts";
import { census } from "../dom/census.ts";
import { centre, frameOrigin, intersect, overlaps, screenBox } from "../dom/geometry.ts";
import { elementOf, idOf, Refusal } from "../dom/ids.ts";
import { closest, elementAt, focused, holds, isFrame } from "../dom/tree.ts";
import { drawnBoxOf } from "../facts/drawn-field.ts";
import { nameOf } from "../facts/name.ts";
import { CONTROLS, controlRole, isEditor } from "../facts/role.ts";
import { isPassword, isSecretField, learnSecrets } from "../facts/secrets.ts";
import { isDisabled } from "../facts/state.ts";
import { arrowOf } from "../facts/tree-item.ts";
import { nextFrame, stirs } from "../isolated/quiet.ts";
import { restoreFocus } from "../wait/menus.ts";
import { counts, expectPress, stateToChange } from "./press-guard.ts";

export interface Aim extends Point {
  name: string;
  scrolled: boolean;
  isLink: boolean;
  opensTab: boolean;
  editable: boolean;
  /** For a checkbox, radio or switch that the click should change. */
  checked?: boolean;
}

const isEditable = (element: Element): boolean => element.matches(":read-write") || isEditor(element);

/** Points on the element: the middle of each of its boxes first, then nearer their edges. */
function candidates(element: Element): Point[] {
  const parts = [element, drawnBoxOf(element) ?? [], ...element.children]
    .flat()
    .slice(0, 5)
    .flatMap((part) => [...part.getClientRects()]);
  const boxes = parts.filter((box) => overlaps(box, screenBox())).map((box) => intersect(box, screenBox()));
  const at = (box: Box, x: number, y: number) => ({
    x: box.left + (box.right - box.left) * x,
    y: box.top + (box.bottom - box.top) * y,
  });
  return [
    ...boxes.map(centre),
    ...boxes.flatMap((box) => [0.1, 0.9].flatMap((x) => [0.5, 0.1, 0.9].map((y) => at(box, x, y)))),
  ];
}

const CLOSING_MS = 800;

function freePoint(element: Element): Point | undefined {
  const hits = candidates(element).filter((point) => counts(element, elementAt(point)));
  const arrow = arrowOf(element);
  // A card's own button is not the card.
  const another = (point: Point) => {
    const inner = closest(
      elementAt(point),
      (one) => one === element || one.matches(CONTROLS) || one === arrow || one.localName === "a",
    );
    return inner && inner !== element && holds(element, inner);
  };
  return hits.find((point) => !another(point)) ?? hits[0];
}

function coveredBy(hit: Element): Refusal {
  const layer = closest(hit, (one) => census.floating.has(one) || controlRole(one)) ?? hit;
  return new Refusal(
    "covered",
    "Something else covers that element. Deal with it first.",
    `covered by ${describe(layer)}`,
  );
}

/** Brings an element on screen and finds a point at which a click reaches it. */
export async function aim(id: number, press: boolean, centred = false): Promise<Aim> {
  learnSecrets();
  const element = elementOf(id);
  if (press && isDisabled(element))
    throw new Refusal("disabled", "That element is disabled. Something else must enable it first.");
  let point = centred ? undefined : freePoint(element);
  const scrolled = !point;
  for (const block of ["center", "end", "start"] as const) {
    if (point) break;
    const before = element.getBoundingClientRect().top;
    element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    if (centred || element.getBoundingClientRect().top !== before) await nextFrame();
    point = freePoint(element);
  }
  // What covers it may be closing.
  for (const end = performance.now() + CLOSING_MS; !point && performance.now() < end && (await stirs()); )
    point = freePoint(element);
  if (!point) {
    const [first] = candidates(element);
    const hit = first && elementAt(first);
    if (hit && !holds(hit, element)) throw coveredBy(hit);
    throw new Refusal(
      "not-visible",
      "That element cannot be reached on screen. Open or hover over what holds it first.",
    );
  }
  expectPress(press ? element : undefined, point);
  const link = closest(elementAt(point), (one) => one.matches(CONTROLS));
  const isLink = link instanceof HTMLAnchorElement && /^(https?|blob|data):/.test(link.href);
  return {
    ...point,
    name: nameOf(element),
    scrolled,
    isLink,
    opensTab: isLink && link.target === "_blank",
    editable: isEditable(element),
    checked: stateToChange(element),
  };
}

/** Turns a point in a frame into one in this document. Undefined where it is off screen. */
export function outOfFrame(id: number, inner: Point, check: boolean): Point | undefined {
  const frame = elementOf(id);
  const { x, y, scale } = frameOrigin(frame);
  const point = { x: x + inner.x * scale, y: y + inner.y * scale };
  const hit = check ? elementAt(point) : frame;
  if (hit && hit !== frame) throw coveredBy(hit);
  return hit ? point : undefined;
}

/** What an input that has no ref would go to. */
export interface Receiver {
  id?: number;
  /** Set where it is a frame: the point in that frame's coordinates. */
  inFrame?: Point;
  description?: string;
  password?: boolean;
  secret?: boolean;
  /** It is something that arrow keys would change. */
  control?: boolean;
}

/** The element at a point, or without one, the focused element. */
export function receiver(point?: Point): Receiver {
  learnSecrets();
  if (!point) restoreFocus();
  const hit = point ? elementAt(point) : focused();
  if (!hit) return {};
  if (isFrame(hit)) {
    const { x, y, scale } = frameOrigin(hit);
    return { id: idOf(hit), inFrame: { x: ((point?.x ?? 0) - x) / scale, y: ((point?.y ?? 0) - y) / scale } };
  }
  const element = closest(hit, controlRole) ?? hit;
  return {
    id: idOf(element),
    description: point && describe(element),
    password: isPassword(hit),
    secret: isSecretField(hit),
    control: ![undefined, "link", "button"].includes(controlRole(element)),
  };
}

/** An element's box on screen, after bringing it there. */
export async function boxOf(id: number): Promise<Box> {
  const element = elementOf(id);
  element.scrollIntoView({ block: "nearest", behavior: "instant" });
  await nextFrame();
  const { left, top, right, bottom } = element.getBoundingClientRect();
  if (right - left >= 1 && bottom - top >= 1) return { left, top, right, bottom };
  throw new Refusal("not-visible", "That element takes up no space. Choose another.");
}
