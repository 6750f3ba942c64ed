import { shorten } from "../../text.ts";
import { census } from "../dom/census.ts";
import { ALERTS } from "../facts/role.ts";
import { learnSecrets } from "../facts/secrets.ts";
import { isRendered } from "../facts/sight.ts";
import { readText } from "./part.ts";

/** An alert is read when it appears, and again once it has faded in. */
const LOOKS_MS = [80, 450];
const LONGEST = 300;

/**
 * Reports the words of each alert as it appears, since it may be gone again before the next view.
 * Returns a function that reports at once those that have not been looked at yet.
 */
export function watchAlerts(report: (text: string) => void): () => void {
  const due = new Set<Element>();
  const said = new WeakMap<Element, string>();
  const look = (alert: Element) => {
    const isShort = alert.isConnected && alert.textContent.length < LONGEST * 4 && isRendered(alert);
    if (isShort) learnSecrets();
    const text = isShort
      ? readText(alert)
          .replace(/\s+/g, " ")
          .replace(/^(alert|status): /, "")
          .trim()
      : "";
    if (text && text !== said.get(alert)) report(shorten(text, LONGEST));
    said.set(alert, text);
  };
  census.onChange = (element, added) => {
    if (due.size >= 10) return;
    const alert =
      element.closest(ALERTS) ?? (added && element.childElementCount < 5 ? element.querySelector(ALERTS) : null);
    if (!alert || due.has(alert)) return;
    due.add(alert);
    for (const ms of LOOKS_MS) setTimeout(look, ms, alert);
    setTimeout(() => due.delete(alert), LOOKS_MS[0]);
  };
  return () => due.forEach(look);
}
