import { BridgeError } from "../../errors.ts";
import { checkPortApart, usualEndpointPort } from "../profiles/ports.ts";
import { siblingsOf } from "../profiles/siblings.ts";
import type { Store } from "../state/store.ts";
import { movePort } from "./grants.ts";
import { parseSetting, restricts } from "./setting-values.ts";

/** Without a value, the default comes back. Resolves to the setting's proper name. */
export async function changeSetting(
  store: Store,
  serving: boolean,
  typedName: string,
  typed?: string,
): Promise<string> {
  const { name, value } = parseSetting(typedName, typed);
  if (name === "port" && serving)
    throw new BridgeError(
      "serving",
      "The port cannot change while the bridge runs.",
      "Stop it first: browser-bridge stop",
    );
  const detail = name === "notifyCommand" ? name : `${name} ${value ?? "default"}`;
  const siblings = name === "port" || name === "consolePort" ? siblingsOf(store.root) : [];
  if (value !== undefined) checkPortApart(Number(value), siblings);
  if (name === "port") await movePort(store, Number(value ?? (await usualEndpointPort(siblings))));
  else {
    const chosen = JSON.parse(JSON.stringify({ ...store.chosen, [name]: value }));
    const line = { event: "setting", by: "owner", detail } as const;
    store.saveSettings(chosen, { line, restricts: restricts(name, store.settings, chosen) });
  }
  return name;
}
