import { BridgeError } from "../../errors.ts";
import type { CallContext } from "../calls/call-context.ts";
import { COMMAND_KEY, keysOf } from "../input/keyboard.ts";
import { drawn } from "../wait/steps.ts";
import { afterwards, movedOn } from "./afterwards.ts";
import { receiverOf } from "./aiming.ts";
import { approach, type FieldTarget, inspect } from "./field.ts";
import { checkKeyCount, interrupted, sendKey, sendKeys, TYPING_MS } from "./keys.ts";
import { clickIfFree, clickInPassing } from "./missed-click.ts";

const notApplied = (fact: string, next: string) => new BridgeError("not-applied", fact, next);

/** Says what became of typed text. A loss is an error, so that a batch stops and nothing is submitted. */
export async function checkTyped(call: CallContext, field: FieldTarget, text: string, whole: boolean): Promise<void> {
  if (field.kind === "terminal" || field.kind === "keys") return;
  const back = await afterwards(call, () => field.doc.call("readBack", field.input, text, whole));
  switch (back?.verdict) {
    case "cut":
      throw notApplied(`The field kept only ${back.kept} of the ${[...text].length} characters.`, "Shorten the text.");
    case "joined":
      throw notApplied(
        "The field dropped the line breaks.",
        "Type it again with slowly, which presses Enter for each.",
      );
    case "emptied":
      // A field for tags or recipients takes what is before a separator out of itself.
      if (/[,;\n]|\s$/.test(text))
        return void call.notes.push("The field is empty again: the page took the text or dropped it.");
      throw notApplied("The field is empty: it did not take that text.", "Check its format, or try slowly.");
    case "unchanged":
      throw notApplied(
        "The field holds what it did before.",
        "It may be read-only, or want another format, or slowly.",
      );
    case "absent":
      throw notApplied("The editor does not show what was typed.", "It may be read-only. Look at it.");
    case "added":
      throw notApplied("The editor kept its earlier text, and added to it.", "Clear it by its own means first.");
    case "other-number":
      call.page.push(`${JSON.stringify(field.name)} holds ${JSON.stringify(back.holds)}`);
      throw notApplied(
        "The field holds another number than the one that was typed.",
        "It may want another decimal mark, or have a limit. Type it again before anything is sent.",
      );
    case "altered":
      call.notes.push("The page altered what was typed.");
      return void call.page.push(`${JSON.stringify(field.name)} holds ${JSON.stringify(back.holds)}`);
    case "unknown":
      call.notes.push("What was typed could not be read back.");
      if (field.name) call.page.push(`Not read back: ${JSON.stringify(field.name)}`);
  }
}

/** Puts text over the selection, or in at the caret. */
async function insert(call: CallContext, field: FieldTarget, text: string, slowly?: boolean): Promise<unknown> {
  const { doc, input, kind, suggests } = field;
  if (slowly || kind === "keys") return sendKeys(call, text, kind === "keys" || kind === "terminal");
  if (!text) return sendKey(call, "Backspace");
  // Enter would send a chat message, and a code editor indents and closes brackets in what is typed.
  const pastes = kind === "editor" || (kind !== "text" && /[\r\n]/.test(text));
  // Suggestions often wait for a key.
  const last = suggests ? (keysOf(text.trimEnd() === text ? text : "").at(-1) ?? "") : "";
  const start = text.slice(0, text.length - last.length);
  await call.send(async () => {
    if (start && !(pastes && (await doc.call("paste", input, start))))
      await call.tab.session.send("Input.insertText", { text: start });
  }, TYPING_MS);
  return last && sendKeys(call, last);
}

/** The parts of a code, a date or a card number for its boxes, if it is too long for the first. */
function partsFor({ boxes = [] }: FieldTarget, text: string): string[] | undefined {
  const room = boxes.reduce((sum, { length }) => sum + length, 0);
  if (!boxes[0] || text.length <= boxes[0].length) return undefined;
  const given = text
    .trim()
    .split(/[\s./()-]+/)
    .filter(Boolean);
  if (given.length === boxes.length && given.every((part, at) => part.length <= (boxes[at]?.length ?? 0))) return given;
  const characters = [...given.join("")];
  if (characters.length > room)
    throw new BridgeError(
      "bad-arguments",
      `Those ${boxes.length} boxes take ${room} characters in all.`,
      "Check the text.",
    );
  return boxes.map(({ length }) => characters.splice(0, length).join("")).filter(Boolean);
}

async function fillBoxes(call: CallContext, { doc, boxes = [] }: FieldTarget, parts: string[]): Promise<void> {
  for (const [at, part] of parts.entries()) {
    if (movedOn(call)) throw interrupted(parts.slice(at).join("").length);
    const box = await inspect(call, { doc, id: boxes[at]?.id ?? 0 });
    await call.ask(Promise.all([doc.call("remember", box.input), doc.call("selectAll", box.input)]));
    await sendKeys(call, part);
    // A page may check the code and clear the boxes as soon as it has the last character.
    if (at < parts.length - 1) await checkTyped(call, box, part, true);
  }
}

/** The field that has the focus, in whichever frame that is. */
export async function focusedField(call: CallContext): Promise<FieldTarget | undefined> {
  const { doc, id, secret } = await call.ask(receiverOf(call.tab, await call.top()));
  if (secret) call.noteSecretFocus();
  if (id === undefined) return undefined;
  const field = await inspect(call, { doc, id });
  return field.input === id || field.kind === "editor" || field.kind === "terminal" ? field : undefined;
}

/** A grid is clicked only if it will not take the focus, since a click moves its selection. It may then open a field. */
async function enterDrawn(call: CallContext, field: FieldTarget): Promise<FieldTarget> {
  if (!(await call.ask(field.doc.call("tryFocus", field.input)))) await clickInPassing(call, field, "Type");
  await drawn(call, field.doc);
  const now = await focusedField(call);
  return now && /^(text|rich)$/.test(now.kind) ? now : field;
}

async function selectAll(call: CallContext, { doc, input, kind }: FieldTarget): Promise<void> {
  if (kind === "text" || kind === "rich") {
    const markup = await call.ask(doc.call("selectAll", input));
    if (markup)
      call.notes.push(`That replaced ${markup} link(s) or other markup too. Control+z undoes it; replace keeps them.`);
    return;
  }
  if (kind !== "keys") await call.ask(doc.call("focus", input));
  if (kind !== "editor") return;
  await call.ask(doc.call("selectContext", input));
  await sendKey(call, `${COMMAND_KEY}+a`);
}

/** Makes `text` all that a field holds. False if that cannot be read back from this one field. */
export async function setText(call: CallContext, named: FieldTarget, text: string, slowly?: boolean): Promise<boolean> {
  if (slowly || named.kind === "keys") checkKeyCount(text);
  const parts = partsFor(named, text);
  await approach(call, named, "Type");
  if (parts) return fillBoxes(call, named, parts).then(() => false);
  const field = named.kind === "keys" ? await enterDrawn(call, named) : named;
  // Its list may open only for a press.
  if (field.suggests === "closed" && text) await clickIfFree(call, field, "Type");
  const [holdsText] = await call.ask(Promise.all([field.doc.call("remember", field.input), selectAll(call, field)]));
  // In an empty field, Backspace takes away whatever stands before it, such as a recipient.
  if (!text && (field.kind === "terminal" || !holdsText)) return false;
  await insert(call, field, text, slowly || named.kind === "keys");
  // Enter and Tab may have led elsewhere.
  const readable = named.kind !== "keys" && !(slowly && /[\r\n]/.test(text));
  if (readable) await checkTyped(call, field, text, true);
  return readable;
}

export async function typeAtCaret(
  call: CallContext,
  field: FieldTarget,
  text: string,
  slowly?: boolean,
): Promise<void> {
  if (slowly || field.kind === "keys") checkKeyCount(text);
  const parts = partsFor(field, text);
  if (field.kind !== "keys") await approach(call, field, "Type");
  if (parts) return fillBoxes(call, field, parts);
  if (!text) return;
  await call.ask(field.doc.call("remember", field.input));
  await insert(call, field, text, slowly);
  if (!(slowly && /[\r\n]/.test(text))) await checkTyped(call, field, text, false);
}

/** Changes some words of a field, and leaves the rest and its markup alone. */
export async function replaceWords(call: CallContext, field: FieldTarget, words: string, text: string): Promise<void> {
  const { doc, input, kind } = field;
  if (kind !== "text" && kind !== "rich" && kind !== "editor")
    throw new BridgeError("not-editable", "Words cannot be replaced in that kind of field.", "Leave out replace.");
  await approach(call, field, "Type");
  await call.ask(doc.call("remember", input));
  if (kind === "editor") {
    await selectAll(call, field);
    const whole = await call.ask(doc.call("rewritten", input, words, text)).catch(async (error) => {
      // The next key would otherwise replace everything.
      await sendKey(call, "ArrowRight");
      throw error;
    });
    await insert(call, field, whole);
    return checkTyped(call, field, whole, true);
  }
  const { edits, result } = await call.ask(doc.call("planEdits", input, words, text));
  for (const edit of edits) {
    await call.ask(doc.call("selectPart", input, edit));
    await insert(call, { ...field, suggests: undefined }, edit.text);
  }
  await checkTyped(call, field, result, true);
}
