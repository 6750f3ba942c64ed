import { agentDrives } from "./shared.ts";

// A password manager opens its menu when a field gets the focus, and Chrome then takes the tab from the debugger.
// Coming back gives the field the focus again. So while the agent drives, a field that has cost the tab once tells
// nobody of its focus. Safety does not depend on it.

const shunned = new WeakSet<EventTarget>();
let latest: WeakRef<EventTarget> | undefined;

for (const type of ["focus", "focusin"])
  addEventListener(
    type,
    (event) => {
      const [target] = event.composedPath();
      if (!(target instanceof Element)) return;
      if (shunned.has(target) && agentDrives()) event.stopImmediatePropagation();
      else if (target.matches("input,textarea,select")) latest = new WeakRef(target);
    },
    true,
  );

/** The tab is back from a menu, which the field that last had the focus is taken to have opened. */
export function shunLatestField(): void {
  const field = latest?.deref();
  if (field) shunned.add(field);
}
