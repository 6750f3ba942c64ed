import { isFrame } from "../dom/tree.ts";
import { affordanceOf } from "../facts/affordance.ts";
import { isCarrier } from "../facts/drawn-field.ts";
import { isSpinner } from "../facts/looks.ts";
import { controlRole, isEditor } from "../facts/role.ts";
import { clickable } from "./clickable.ts";
import { control, editor, label } from "./controls.ts";
import { foldedWords } from "./folds.ts";
import { link } from "./link.ts";
import { frame, isPicture, picture } from "./pictures.ts";
import type { Steps, Visit, Walk } from "./scope.ts";
import { structure } from "./structure.ts";

/** Decides what an element is, and hands it to the code for that kind. `input` takes the keys for it, if it is an editor's box. */
export function* content(walk: Walk, visit: Visit, input?: Element, outerCursor?: string): Steps {
  const { element, style, scope, node } = visit;
  const role = controlRole(element) ?? (input && "textbox");
  if (role && !visit.box.height) node.box = visit.box = element.firstElementChild?.getBoundingClientRect() ?? visit.box;
  const visible = () => style.visibility === "visible" && walk.shows(visit.box, scope);

  if (isFrame(element)) return void (!scope.textHidden && visible() && frame(visit));
  if (element instanceof HTMLLabelElement && element.control && controlRole(element.control) && !scope.inControl)
    return yield* label(walk, visit, element.control);
  if (role === "link") return yield* visible() ? link(walk, visit) : walk.inside(visit);
  if (role === "textbox" && scope.editing && scope.inControl) return;
  if (role === "textbox" && (input || isEditor(element)) && visible()) return yield* editor(walk, visit, input);
  if (role) {
    if (isCarrier(element)) return;
    const shown = visible();
    yield* control(walk, visit, role, shown);
    if (shown && !scope.inline && /^(text|find|full)$/.test(walk.mode)) foldedWords(walk, visit);
    return;
  }
  if (element === scope.arrow && visible())
    return void Object.assign(node, { role: "clickable", name: "(arrow)", nameSource: "markup", block: false });
  if (isPicture(element) && !scope.textHidden && visible() && picture(visit)) return;
  if (!element.firstChild && !scope.inControl && !scope.textHidden && isSpinner(element) && visible())
    return void Object.assign(node, { role: "progress", name: "loading" });
  // As data, only a switch differs for being clickable, and that has no words.
  const asData = walk.mode === "rows" && !element.firstElementChild;
  // A link without an address is a place to click of its own, also in a row that is one too.
  const cursor = scope.cursor === outerCursor && element.localName !== "a" ? undefined : scope.cursor;
  const kind = !scope.inControl && !scope.editing && !(asData && element.textContent) && affordanceOf(element, cursor);
  yield* kind && visible() ? clickable(walk, visit, kind) : structure(walk, visit);
}
