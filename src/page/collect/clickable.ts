import { MARKS } from "../../protocol/view.ts";
import { census } from "../dom/census.ts";
import { idOf } from "../dom/ids.ts";
import { holds, holdsAny, rootOf } from "../dom/tree.ts";
import { listening } from "../facts/affordance.ts";
import { className, innerLabel } from "../facts/icons.ts";
import { drawnSwitch } from "../facts/looks.ts";
import { nameOf } from "../facts/name.ts";
import { CONTROLS } from "../facts/role.ts";
import { clean } from "../facts/secrets.ts";
import { portsOf, shapeName } from "./diagram.ts";
import { oneRun, WORDS } from "./phrases.ts";
import { print } from "./print.ts";
import { type Reader, type Steps, type Visit, wordsShown } from "./scope.ts";

const LONGEST_NAME = 300;
const STRUCTURE = `${CONTROLS},iframe,table,[role=row],li,canvas,svg text,[draggable=true]`;
/** A wrapper up to this height is the padding around its buttons. */
const PADDING_HEIGHT = 64;

/** Whether an icon among an element's words takes clicks of its own, as the star in a row of mail does. */
function holdsIconButton(element: Element): boolean {
  const takesClicks = (one: Element) => listening.has(one) || one.hasAttribute("onclick");
  return (
    WORDS.test(element.textContent) &&
    [...element.querySelectorAll("*")].some((one) => takesClicks(one) && !WORDS.test(one.textContent))
  );
}

function holdsMoreThanAName(element: Element): boolean {
  if (element.matches("tr,[role=row]") || rootOf(element)) return true;
  if (
    element.textContent.length > LONGEST_NAME &&
    ((element as HTMLElement).innerText ?? element.textContent).length > LONGEST_NAME
  )
    return true;
  if (element instanceof SVGElement)
    return element.querySelectorAll("text").length > (element instanceof SVGGElement ? 3 : 0);
  return element.firstElementChild !== null && (holdsAny(element, STRUCTURE) || holdsIconButton(element));
}

/** An empty sheet that is laid over a part of the page. */
const isShade = ({ element, box }: Visit): boolean =>
  !element.firstElementChild && census.floating.has(element) && box.width * box.height > 30_000 && !innerLabel(element);

function* named(reader: Reader, visit: Visit, role: string): Steps {
  const { element, scope } = visit;
  if (!scope.inline) reader.lineBreak(scope);
  const said = oneRun(yield* wordsShown(reader, visit));
  if (!said && (scope.mute || isShade(visit))) return;
  const labelled = !WORDS.test(said) && innerLabel(element);
  const name = (!labelled && (said || (element instanceof SVGElement && shapeName(element)))) || nameOf(element);
  // A rule between a menu's items takes the pointer from its menu.
  if (!said && Math.min(visit.box.width, visit.box.height) < 10 && name === className(element)) return;
  if (name !== said) reader.out.say(element, name);
  const ports = element instanceof SVGGElement ? portsOf(reader, visit, name) : "";
  reader.own(
    visit,
    print(element, { role, name }) + ports,
    { kind: "control", alone: element instanceof SVGGElement },
    { role, names: [name] },
  );
}

/** A wrapper that has no words of its own adds nothing to its buttons, and a click on its edge would do nothing. */
function isMereWrapper(
  reader: Reader,
  { element, box }: Visit,
  from: number,
  atoms: Array<{ element: Element; text: string }>,
): boolean {
  const inner = reader.out.named.slice(from);
  if (!inner.length || element.matches("tr,[role=row],[aria-expanded],[aria-selected]")) return false;
  const isPadding =
    box.height <= PADDING_HEIGHT || element instanceof SVGElement || (inner.length === 1 && inner[0]?.role !== "link");
  return (
    isPadding && atoms.every((atom) => !WORDS.test(atom.text) || inner.some((one) => holds(one.element, atom.element)))
  );
}

function* wrapperInLine(reader: Reader, visit: Visit, head: string): Steps {
  const { out } = reader;
  const inner = (yield* wordsShown(reader, visit, { inControl: false })).trim();
  const isOneControl = inner.match(MARKS)?.length === 1 && inner.endsWith("\u0002") && /^[a-z]+ "/.test(inner);
  out.space();
  out.piece(isOneControl ? inner : `${head} ${inner}`.trim(), reader.traits(visit.box, visit.scope));
  out.space();
}

/** Something without a role that can be clicked or dragged. `rest` reads what it holds, where that is more than a name. */
export function* clickable(reader: Reader, visit: Visit, kind: string, rest: () => Steps): Steps {
  const { element, scope, box } = visit;
  const { out, request } = reader;
  const role = drawnSwitch(element) === undefined ? kind : "switch";
  if (request.mode === "text" && role !== "switch") return yield rest();
  if (!holdsMoreThanAName(element)) return yield named(reader, visit, role);
  const name = clean(element.ariaLabel ?? "");
  const head = print(element, { role, name });
  if (scope.inline && request.mode !== "index") return yield wrapperInLine(reader, visit, head);
  reader.lineBreak(scope);
  const [start, from] = [out.lines.length, out.named.length];
  yield rest();
  out.flush(element);
  const lines = out.lines.slice(start);
  const [first] = lines;
  const atoms = lines.flatMap((line) => line.atoms);
  if (role === "clickable" && isMereWrapper(reader, visit, from, atoms)) return;
  const words = atoms.find(({ text }) => WORDS.test(text))?.text.trim();
  const known = name || (role === "draggable" && words && first?.text.includes(words) ? words : "");
  out.named.splice(from, 0, { element, role, names: [known] });
  if (
    first &&
    first.kind !== "frame" &&
    request.mode !== "index" &&
    (lines.length === 1 || !(first.alone || first.level))
  ) {
    Object.assign(first, { text: `${head} ${first.text}`, kind: "control", element, id: idOf(element) });
    return;
  }
  out.line(element, head, { kind: "control", ...reader.traits(box, scope) });
  out.lines.splice(start, 0, ...out.lines.splice(-1));
}
