import { BridgeError } from "../../errors.ts";
import { parseTarget } from "../../protocol/target.ts";
import type { Arguments } from "../../tools/table.ts";
import type { CallContext, Target } from "../calls/call-context.ts";
import { answered, lookFor } from "../wait/steps.ts";
import type { Acted } from "./acted.ts";
import { afterwards } from "./afterwards.ts";
import { choose, typeAndChoose } from "./dropdown.ts";
import { approach, checkEditable, type FieldTarget, inspect } from "./field.ts";
import { sendKey } from "./keys.ts";
import { clickInPassing } from "./missed-click.ts";
import { permitWords } from "./own-words.ts";
import { stepTo } from "./stepper.ts";
import { checkTyped, focusedField, replaceWords, setText, typeAtCaret } from "./typing.ts";

const TAKES_TEXT = /^(text|rich|editor|terminal|keys)$/;

/** To tick a box or choose from a list is to click. Any other field is typed into. */
async function permitTyping(call: CallContext, { doc, kind, password }: FieldTarget): Promise<void> {
  if (kind !== "toggle" && kind !== "select") await permitWords(call, doc.frame, { secret: password });
}

async function toggle(call: CallContext, field: FieldTarget, value: string): Promise<void> {
  const wanted = /^(true|yes|on|checked|1)$/i.test(value.trim());
  if (!wanted && !/^(false|no|off|unchecked|0)$/i.test(value.trim()))
    throw new BridgeError("bad-arguments", "A checkbox or radio takes true or false.");
  if (field.checked === wanted) return;
  const { doc, id } = field;
  const state = () => afterwards(call, () => doc.call("isChecked", id).then((checked) => checked ?? "mixed"));
  let before: boolean | "mixed" = field.checked ?? "mixed";
  // A box that can be partly ticked may go either way from that, or pass through it.
  for (const _ of [1, 2]) {
    await clickInPassing(call, field, "Click");
    // A switch may wait for the site's answer before it moves.
    const { seen, unanswered } = await lookFor(call, state, (now) => now !== before, { doc });
    if (unanswered) throw unanswered;
    if (seen === wanted || seen === undefined) return;
    if (seen === before) break;
    before = seen;
  }
  const word = before === "mixed" ? before : before ? "checked" : "unchecked";
  throw new BridgeError("not-applied", `It was clicked, and is still ${word}.`, "See what the page says.");
}

/** Sets a field that takes no typing. */
async function setValue(call: CallContext, field: FieldTarget, value: string): Promise<void> {
  if (field.kind === "toggle") return toggle(call, field, value);
  if (field.kind === "stepper") return stepTo(call, field, value);
  if (field.kind !== "whole") return choose(call, field, [value]);
  await approach(call, field, "Type");
  await call.ask(field.doc.call("remember", field.input));
  await call.send(() => field.doc.call("setWhole", field.input, value));
  await checkTyped(call, field, value.trim(), true);
}

/** The page is shown with an input that it did not take, since it often says why. */
async function shownEvenIfLost(field: () => FieldTarget | undefined, act: () => Promise<void>): Promise<Acted> {
  const failure = await act().then(
    () => undefined,
    (error) => (error instanceof BridgeError && error.code === "not-applied" ? error : Promise.reject(error)),
  );
  return { showing: "changes", doc: field()?.doc, failure };
}

async function fieldAtCaret(call: CallContext, slowly?: boolean): Promise<FieldTarget> {
  const field = await focusedField(call);
  if (field && TAKES_TEXT.test(field.kind)) return field;
  // Anywhere else, letters are a site's shortcuts. They are sent only when the agent asks for keys.
  if (field && slowly) return { ...field, kind: "keys" };
  throw new BridgeError(
    "not-editable",
    "No field has the focus.",
    "Give a target, or set slowly to send keys to the page.",
  );
}

export async function type(
  call: CallContext,
  { target, text, replace, submit, slowly }: Arguments<"browser_type">,
): Promise<Acted> {
  const field = await (target === undefined
    ? fieldAtCaret(call, slowly)
    : inspect(call, await call.resolve(target, { eagerly: true })));
  checkEditable(field);
  await permitTyping(call, field);
  return shownEvenIfLost(
    () => field,
    async () => {
      if (replace !== undefined) await replaceWords(call, field, replace, text);
      else if (target === undefined) await typeAtCaret(call, field, text, slowly);
      else if (TAKES_TEXT.test(field.kind))
        await call.outcome.whileSetting(
          () => setText(call, field, text, slowly),
          field.kind === "text" && !/[\r\n]/.test(text),
        );
      else await setValue(call, field, text);
      if (submit) return void (call.tab.dialogs.open || (await sendKey(call, "Enter")));
      if (field.kind === "text" && target !== undefined && !slowly && !field.suggests)
        await afterwards(call, () => field.doc.call("commit", field.input, false));
    },
  );
}

/** Returns whether the field can be read back. */
async function fill(call: CallContext, field: FieldTarget, value: string, last: boolean): Promise<boolean> {
  const { doc, input, kind, suggests } = field;
  if (!TAKES_TEXT.test(kind)) return setValue(call, field, value).then(() => false);
  if (suggests && value) return typeAndChoose(call, field, value).then(() => false);
  const readable = await setText(call, field, value);
  if (kind !== "text") return false;
  await afterwards(call, () => doc.call("commit", input, true));
  // Enter may come next.
  if (last && readable) await afterwards(call, () => doc.call("tryFocus", input));
  return readable;
}

/** A field may be disabled until the page has dealt with the one before it. */
async function nextField(call: CallContext, target: Target, index: number): Promise<FieldTarget> {
  const field = await inspect(call, target).catch(async (error) => {
    if (!index || error.code !== "disabled") throw error;
    const enabled = () =>
      inspect(call, target).catch((again) => (again.code === "disabled" ? undefined : Promise.reject(again)));
    return (await lookFor(call, enabled, Boolean, { doc: target.doc })).seen ?? Promise.reject(error);
  });
  checkEditable(field, `Field ${index + 1}`);
  await permitTyping(call, field);
  return field;
}

export async function fillForm(call: CallContext, { fields }: Arguments<"browser_fill_form">): Promise<Acted> {
  // Every ref is checked before the first field is touched. A field that is named may appear only later.
  const known: Array<Target | undefined> = [];
  for (const [index, { target }] of fields.entries()) {
    if (typeof parseTarget(target) !== "number") continue;
    const element = await call.resolve(target);
    known[index] = element;
    await inspect(call, element).then(
      (field) => checkEditable(field, `Field ${index + 1}`),
      (error) => error.code === "disabled" || Promise.reject(error),
    );
  }
  let field: FieldTarget | undefined;
  const fillAll = async () => {
    const typed: Array<[FieldTarget, string, number]> = [];
    for (const [index, { target, value }] of fields.entries()) {
      try {
        // A choice may fill or replace the fields after it, and so may a text that the site is asked about.
        if (field && (field.kind !== "text" || call.step.requests.length)) await answered(call, field.doc);
        else if (field && !known[index])
          await call.ask(field.doc.call("rest", { ms: 0, stake: "action", ignored: [] }));
        const fillOne = async () => {
          field = await nextField(call, known[index] ?? (await call.resolve(target, { eagerly: true })), index);
          const said = call.notes.length;
          const [one, last] = [field, index === fields.length - 1];
          const filled = await call.outcome.whileSetting(
            () => fill(call, one, value, last),
            /^(text|select|toggle|whole)$/.test(one.kind),
          );
          if (filled && call.notes.length === said) typed.push([field, value, index]);
        };
        // The field before it may have made the page draw its form again, and a name can be looked up anew.
        await fillOne().catch((error) =>
          error.code === "stale-ref" && !known[index] ? fillOne() : Promise.reject(error),
        );
      } catch (error) {
        if (index) call.notes.push(`The first ${index} of ${fields.length} fields were filled.`);
        throw error;
      }
    }
    // Leaving a field, or filling a later one, may have changed it.
    for (const [one, value, index] of typed)
      await checkTyped(call, one, value, true).catch((error) => {
        call.notes.push(`Field ${index + 1} changed after it was filled.`);
        throw error;
      });
  };
  return shownEvenIfLost(() => field, fillAll);
}

export async function selectOption(
  call: CallContext,
  { target, values }: Arguments<"browser_select_option">,
): Promise<Acted> {
  const field = await inspect(call, await call.resolve(target));
  await permitTyping(call, field);
  await choose(call, field, values);
  return { showing: "changes", doc: field.doc };
}
