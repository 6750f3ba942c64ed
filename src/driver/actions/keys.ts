import { BridgeError } from "../../errors.ts";
import type { Arguments } from "../../tools/table.ts";
import type { CallContext } from "../calls/call-context.ts";
import { keysOf, parseChord, press, typeKeys } from "../input/keyboard.ts";
import { drawn } from "../wait/steps.ts";
import type { Acted } from "./acted.ts";
import { movedOn } from "./afterwards.ts";
import { receiverOf } from "./aiming.ts";
import { permitWords } from "./own-words.ts";
import { permitUse } from "./permit.ts";
import { clipboardRefusal } from "./pointer.ts";

const SCROLLING_KEYS = /^(Arrow(Up|Down|Left|Right)|Page(Up|Down)|Home|End|Escape|Tab)$/;
const MOST_KEYS = 1000;
export const TYPING_MS = 25_000;

export function checkPassword(call: CallContext, isPassword?: boolean): void {
  if (isPassword && !call.context.state.settings.typePasswords)
    throw new BridgeError(
      "password-field",
      "That is a password field, and the owner types those.",
      "Call mcp_handoff with the reason.",
    );
}

export function sendKey(call: CallContext, key: string): Promise<unknown> {
  return call.send(() => press(call.tab.session, parseChord(key)));
}

export function interrupted(left: number): BridgeError {
  return new BridgeError(
    "interrupted",
    `The page opened a dialog or moved on, so the last ${left} character(s) were not typed.`,
    "Look at it before going on.",
  );
}

export function checkKeyCount(text: string): void {
  if (text.length > MOST_KEYS)
    throw new BridgeError(
      "bad-arguments",
      `Key by key, ${MOST_KEYS} characters at most are typed.`,
      "Send fewer, or leave out slowly.",
    );
}

/** Presses a key for each character. Enter, and Tab with `tabs`, may move the focus, so its new place is checked. */
export async function sendKeys(call: CallContext, text: string, tabs = false): Promise<void> {
  const runs = keysOf(text)
    .join("")
    .split(tabs ? /(?<=[\n\t])|(?=\t)/ : /(?<=\n)/);
  for (const [index, run] of runs.entries()) {
    const later = runs.slice(index + 1).join("").length;
    if (index) {
      if (movedOn(call)) throw interrupted(run.length + later);
      const top = await call.top();
      await drawn(call, top);
      const { doc, password, secret } = await call.ask(receiverOf(call.tab, top));
      if (secret) call.noteSecretFocus();
      call.checkWritable(doc.frame);
      checkPassword(call, password);
      await permitWords(call, doc.frame, { secret });
    }
    const keys = tabs && run === "\t" ? undefined : keysOf(run);
    await (keys ? call.send((over) => typeKeys(call.tab.session, keys, over), TYPING_MS) : sendKey(call, "Tab"));
    if (keys?.length) throw interrupted(keys.length + later);
  }
}

export async function pressKey(call: CallContext, { key }: Arguments<"browser_press_key">): Promise<Acted> {
  const chord = parseChord(key);
  const shortcut = chord.held.some((name) => name === "Control" || name === "Meta");
  if (
    (shortcut && /^[vcx]$/i.test(chord.key)) ||
    (chord.held.length && chord.key === "Insert") ||
    (chord.held.join() === "Shift" && chord.key === "Delete")
  )
    throw clipboardRefusal();
  const { doc, id, password, secret, control } = await call.ask(receiverOf(call.tab, await call.top()));
  if (secret) call.noteSecretFocus();
  if (!SCROLLING_KEYS.test(chord.key) || shortcut || (control && !/^(Tab|Escape)$/.test(chord.key)))
    // With no control in focus, or with a modifier, a key is one of the site's shortcuts.
    await (id === undefined || shortcut || !control ? call.checkWritable(doc.frame) : permitUse(call, { doc, id }));
  checkPassword(call, password && !/^(Tab|Escape|Enter)$/.test(chord.key));
  if (!SCROLLING_KEYS.test(chord.key) && chord.key !== "Enter") await permitWords(call, doc.frame, { secret });
  call.facts.action = `Press · ${chord.key.length > 1 || shortcut ? key.slice(0, 40) : "a key"}`;
  await call.send(() => press(call.tab.session, chord));
  return { showing: "changes", doc };
}
