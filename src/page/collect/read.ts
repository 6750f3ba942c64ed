import type { Reading, ReadRequest } from "../../protocol/view.ts";
import { census } from "../dom/census.ts";
import { learnSecrets } from "../facts/secrets.ts";
import { nextFrame } from "../isolated/quiet.ts";
import { readScreen } from "./screen.ts";
import { readWhole } from "./whole.ts";

const pressed = new WeakSet<Element>();
/** Flutter paints everything on a canvas, and makes elements for it only once this button has been pressed. */
async function enableSemantics(): Promise<void> {
  const button = census.flutterSwitch;
  if (!button?.isConnected || pressed.has(button)) return;
  pressed.add(button);
  button.click();
  for (let frame = 0; frame < 3; frame++) await nextFrame();
  learnSecrets();
}

export async function read(request: ReadRequest): Promise<Reading> {
  if (!document.documentElement)
    return { serial: 0, title: "", lines: [], above: 0, below: 0, position: "", pushedOut: [], covered: false };
  learnSecrets();
  await enableSemantics();
  return request.mode === "view" || request.mode === "index" ? readScreen(request) : readWhole(request);
}
