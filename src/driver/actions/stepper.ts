import { BridgeError } from "../../errors.ts";
import { valuesOf } from "../../view/numbers.ts";
import type { CallContext } from "../calls/call-context.ts";
import { answered, drawn } from "../wait/steps.ts";
import { approach, type FieldTarget } from "./field.ts";
import { sendKey } from "./keys.ts";

/** The keys that lower and raise a value, in the order in which they are tried. */
const ARROWS = [
  ["ArrowDown", "ArrowUp"],
  ["ArrowLeft", "ArrowRight"],
] as const;
const PAGES = ["PageDown", "PageUp"] as const;
/** From this many presses on, the larger step is tried. */
const MANY = 20;
const MOST_PRESSES = 600;

/** Moves a slider or a spin button that the page draws to a value, by its keys. */
export async function stepTo(call: CallContext, field: FieldTarget, value: string): Promise<void> {
  const { doc, input } = field;
  const [wanted] = valuesOf(value);
  let { now, min, max } = await call.ask(doc.call("position", input));
  if (wanted === undefined || wanted < min || wanted > max)
    throw new BridgeError("bad-arguments", `That takes a number${max - min < 1e15 ? ` from ${min} to ${max}` : ""}.`);
  const distance = () => Math.abs(wanted - now);
  const arrived = () => distance() < 1e-9;
  if (arrived()) return;
  await approach(call, field, "Set");
  await call.ask(doc.call("focus", input));

  /** Presses towards the value, and returns how far each press went. */
  const press = async (keys: readonly [string, string], times: number): Promise<number> => {
    const before = now;
    for (let count = 0; count < Math.min(times, MOST_PRESSES); count++)
      await sendKey(call, keys[Number(wanted > before)] ?? "");
    await drawn(call, doc);
    ({ now } = await call.ask(doc.call("position", input)));
    return Math.abs(now - before) / times;
  };
  for (const arrows of ARROWS) {
    const step = await press(arrows, 1);
    if (!step) continue;
    const stride = distance() / step >= MANY ? await press(PAGES, 1) : 0;
    if (stride > step && distance() >= stride) await press(PAGES, Math.floor(distance() / stride));
    // A first press may only have rounded the value to its steps, so the step is measured again.
    const exact = distance() >= step / 2 ? await press(arrows, 1) : 0;
    if (exact && distance() >= exact / 2) await press(arrows, Math.round(distance() / exact));
    break;
  }
  await answered(call, doc);
  ({ now } = await call.ask(doc.call("position", input)));
  if (!arrived())
    throw new BridgeError(
      "not-applied",
      Number.isNaN(now)
        ? "It does not say what its value is."
        : `It stands at ${now}, and its keys take it no nearer to ${wanted}.`,
      "Use its buttons, or drag it.",
    );
}
