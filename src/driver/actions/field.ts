import { BridgeError, ignore } from "../../errors.ts";
import type { Field, FieldKind } from "../../page/act/fields.ts";
import type { CallContext, Target } from "../calls/call-context.ts";
import { onScreen, showCursor } from "./aiming.ts";
import { checkPassword } from "./keys.ts";
import { permitUse } from "./permit.ts";

export type FieldTarget = Target & Field;

const REFUSALS: Partial<Record<FieldKind, [string, string]>> = {
  file: ["takes a file, and no text.", "Use browser_file_upload."],
  readonly: ["is read-only.", "A click on it may open a picker."],
  other: ["takes no text.", "Click it and type at the caret, or choose a field."],
};

/** What kind of field an element is, where the agent may write to it. */
export async function inspect(call: CallContext, target: Target): Promise<FieldTarget> {
  const asked = call.ask(target.doc.call("field", target.id));
  asked.catch(ignore);
  await target.vouched;
  const field = await asked;
  checkPassword(call, field.password);
  await permitUse(call, target);
  return { ...target, ...field };
}

export function checkEditable({ kind }: Field, what = "That element"): void {
  const refusal = REFUSALS[kind];
  if (refusal) throw new BridgeError("not-editable", `${what} ${refusal[0]}`, refusal[1]);
}

/** Brings a field on screen and points at it. */
export async function approach(call: CallContext, { doc, id, input, kind, name }: FieldTarget, verb: string) {
  const aim = await call.ask(doc.call("approach", kind === "editor" || kind === "terminal" ? input : id));
  const point = aim && (await call.ask(onScreen(doc, aim, false)));
  if (point) await showCursor(call, point, `${verb} · ${name}`);
}
