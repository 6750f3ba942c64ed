import { fold, MARKS, mark } from "../../protocol/view.ts";
import { shorten } from "../../text.ts";
import { frameOrigin, intersect, overlaps } from "../dom/geometry.ts";
import { idOf } from "../dom/ids.ts";
import { holdsAny } from "../dom/tree.ts";
import { nameOf } from "../facts/name.ts";
import { CONTROLS, isEditor } from "../facts/role.ts";
import { clean } from "../facts/secrets.ts";
import { reachable } from "../facts/sight.ts";
import { lacks, oneRun } from "./phrases.ts";
import { descriptionOf, LONGEST_VALUE, print, quote } from "./print.ts";
import { type Reader, type Steps, type Visit, wordsShown } from "./scope.ts";

const LEAVES = new Set(["input", "select", "textarea", "video", "audio"]);
const LABELLED = "[aria-label],[aria-labelledby]";
const GROUPS = "[role=group],[role=menu],[role=listbox],[role=tree],table";

function tooltipOf(element: Element): string | undefined {
  const title =
    element.getAttribute("title") ??
    (element.parentElement?.childElementCount === 1 && element.parentElement.getAttribute("title"));
  return title ? shorten(clean(title), 60) : undefined;
}

export function* control(reader: Reader, visit: Visit, role: string, visible: boolean): Steps {
  const { element, scope } = visit;
  const leaf = LEAVES.has(element.localName);
  const nested = !leaf && element.firstElementChild !== null && holdsAny(element, `${CONTROLS},${GROUPS}`);
  if (visible) {
    const description = descriptionOf(element, role);
    const labelled = element.matches(LABELLED);
    const { name, value } = description;
    if (!leaf && role !== "listbox" && (labelled || nested || name.endsWith("…"))) {
      const said = oneRun(yield* wordsShown(reader, visit, { ownWords: true }, false));
      const words = reader.whole ? said : shorten(said, 300);
      if (role === "combobox")
        Object.assign(description, {
          value: words,
          name: nested && words && (!labelled || name.startsWith(words)) ? words : name,
        });
      else if (!labelled) description.name = words || name;
      else if (said.length > 1 && lacks(`${name} ${value}`, said)) description.shows = words;
    }
    // A bare number, such as a count beside an icon, says little without its tooltip.
    if (!leaf && /^\d+$/.test(description.name)) description.shows ??= tooltipOf(element);
    if (role === "combobox" && description.value === description.name) description.value = undefined;
    const names = [description.name, description.shows].filter((one) => one !== undefined);
    // A list that has no label is known by the prompt that it shows.
    const prompt = element instanceof HTMLSelectElement && !element.selectedIndex && name.startsWith("(") && value;
    if (!scope.inline) reader.lineBreak(scope);
    const options =
      element instanceof HTMLSelectElement && reader.request.mode === "find"
        ? [...element.options].map(({ label }) => label)
        : [];
    for (const words of [...names, description.value, ...options]) if (words) reader.out.say(element, words);
    reader.own(
      visit,
      print(element, description),
      { kind: "control", alone: role === "listbox" },
      { role, names: prompt ? [...names, prompt] : names },
    );
  }
  if (nested) yield reader.inside(visit, { mute: role !== "listbox" || scope.mute, inControl: role !== "listbox" });
}

/** An editor's text is its value while that is short. A longer one, or one drawn apart from its input, is read like the page. */
export function* editor(reader: Reader, visit: Visit, input = visit.element): Steps {
  const { element, scope } = visit;
  const { out } = reader;
  const name = nameOf(input);
  const named = { role: "textbox", names: [name] };
  const short =
    isEditor(element) &&
    element.textContent.length <= LONGEST_VALUE &&
    !holdsAny(element, "button,input,iframe,table,[contenteditable=true]");
  if (scope.inline || reader.request.mode === "index") return yield control(reader, visit, "textbox", true);
  reader.lineBreak(scope);
  out.say(element, name);
  reader.own(visit, print(input, { role: "textbox", name }, element), { kind: "control", alone: true }, named);
  const start = out.lines.length;
  yield reader.inside(visit, {
    block: element,
    editing: true,
    inControl: short || input !== element,
    entire: short || scope.entire,
  });
  out.flush(element);
  const [head, lines] = [out.lines[start - 1], out.lines.slice(start)];
  while (lines.at(-1)?.text === "") lines.pop();
  out.lines.length = start;
  if (!head) return;
  if (short && reader.request.mode !== "text") {
    head.text = print(element, {
      role: "textbox",
      name,
      // What an empty editor shows is a prompt that its styles draw.
      value:
        element.textContent.trim() || element.querySelector("img")
          ? lines.map(({ text }) => text.replace(MARKS, "")).join("\n")
          : "",
    });
    head.atoms.push(...lines.flatMap(({ atoms }) => atoms));
  } else for (const line of lines) out.lines.push({ ...line, alone: true });
}

/** A label's words are its control's name. Where the control is hidden behind styling, the label stands in for it. */
export function* label(reader: Reader, visit: Visit, target: HTMLElement): Steps {
  const { element, box, scope, style } = visit;
  const drawn =
    target.checkVisibility({ visibilityProperty: true }) && overlaps(target.getBoundingClientRect(), reachable());
  // A click on a label works a box or opens a picker, but nobody can type into a field that is not there.
  if (!drawn && target.matches(":read-write")) return yield reader.inside(visit, { inControl: true });
  if (!drawn && !scope.mute && style.visibility === "visible" && reader.shows(box, scope)) {
    const description = descriptionOf(target);
    if (!scope.inline) reader.lineBreak(scope);
    reader.out.say(element, description.name);
    reader.own(
      visit,
      print(target, description, element),
      { kind: "control" },
      { role: description.role, names: [description.name] },
    );
  }
  const namesIt = !target.matches(LABELLED) && element.textContent.length <= 100;
  const said = namesIt || fold(target.ariaLabel ?? "").trim() === fold(element.textContent).trim();
  yield reader.inside(visit, { mute: scope.mute || said, inControl: true });
}

export function frame(reader: Reader, { element, box, scope }: Visit): void {
  const { x, y, scale } = frameOrigin(element);
  const part = intersect(box, scope.clip);
  const [left, top] = [(part.left - x) / scale, (part.top - y) / scale];
  const window = { left, top, right: (part.right - x) / scale, bottom: (part.bottom - y) / scale };
  const title = shorten(clean(element.getAttribute("title") ?? ""), 60);
  const text = `frame ${title && `${quote(title)} `}${mark(idOf(element))}`;
  reader.out.flush(scope.block);
  reader.out.line(element, text, { kind: "frame", window, ...reader.traits(box, scope) });
  reader.out.named.push({ element, role: "frame", names: [title] });
}

/** Pictures, canvases and signs of progress. Returns whether that is all there is to the element. */
export function picture(reader: Reader, visit: Visit): boolean {
  const { element, box, scope } = visit;
  const write = (text: string) => {
    reader.out.text(` ${text} `, reader.traits(box, scope), { element });
  };
  if (element instanceof HTMLCanvasElement && !scope.inControl && Math.min(box.width, box.height) >= 30) {
    const name = shorten(clean(element.ariaLabel ?? element.title), 100);
    if (!scope.inline) reader.lineBreak(scope);
    reader.out.say(element, name);
    reader.own(visit, print(element, { role: "canvas", name }), { kind: "control" }, { role: "canvas", names: [name] });
    return true;
  }
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) {
    const known = element instanceof HTMLMeterElement || element.position >= 0;
    write(known ? `(${Math.round((element.value / element.max) * 100)}%)` : "(loading)");
    return true;
  }
  if (element.role === "progressbar" && !element.textContent.trim()) {
    const share = Number(element.ariaValueNow ?? Number.NaN) / Number(element.ariaValueMax ?? 100);
    write(Number.isFinite(share) ? `(${Math.round(share * 100)}%)` : "(loading)");
    return true;
  }
  const alt = (element.getAttribute("alt") ?? element.ariaLabel ?? "").trim();
  if (alt) write(scope.inControl ? alt : `(image: ${alt})`);
  return false;
}
