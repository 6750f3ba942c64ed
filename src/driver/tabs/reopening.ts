import { admit } from "../network/admission.ts";
import type { Tabs } from "./tabs.ts";

/** Gives an agent that has lost its tabs with an earlier connection its last page again, for the owner to drive. */
export async function reopenForOwner(tabs: Tabs, agent: string, url: string): Promise<void> {
  if (tabs.hasServed(agent)) return;
  const tab = await tabs.create(agent);
  await admit(tab, url);
  await tab.session.send("Page.navigate", { url });
}
