import type { JSX } from "preact";
import { connection, toast } from "./api.ts";
import { Action } from "./controls.tsx";
import { useShared } from "./shared-value.ts";

const SHOWN_MS = 30_000;

/** All that an Undo may put back. Once any of it has changed again, an Undo would overwrite that change. */
function undoable(): string {
  const { sites, agents = [] } = connection.value.state ?? {};
  return JSON.stringify([sites, agents.map(({ name, sites, expires }) => [name, sites, expires])]);
}

let basis = "";
let timer: ReturnType<typeof setTimeout> | undefined;
toast.listen(() => {
  basis = undoable();
  clearTimeout(timer);
  if (toast.value && !toast.value.bad) timer = setTimeout(() => toast.set(undefined), SHOWN_MS);
});
connection.listen(() => toast.value?.undo && undoable() !== basis && toast.set(undefined));

/** It has a row of its own under the page, so it covers nothing. */
export function Toast(): JSX.Element | null {
  const shown = useShared(toast);
  if (!shown) return null;
  const dismiss = () => toast.value === shown && toast.set(undefined);
  return (
    <aside aria-label="Message">
      <div key={shown.text} class={`banner toast ${shown.bad ? "bad" : ""}`} role={shown.bad ? "alert" : "status"}>
        <span class="grow">{shown.text}</span>
        {shown.undo && <Action run={async () => (await shown.undo?.()) && dismiss()}>Undo</Action>}
        <Action run={dismiss}>Dismiss</Action>
      </div>
    </aside>
  );
}
