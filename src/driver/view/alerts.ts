import { REFS } from "../../view/shown.ts";
import { fold } from "../../view/words.ts";
import { onlyWordsFor } from "../../vocabulary.ts";

const KEPT = 5;
/** Once it has gone, this says nothing. */
const PROGRESS = onlyWordsFor("loading");

const squeezed = (text: string): string => fold(text.replace(REFS, "")).replace(/[\s|]/g, "");

/** Alerts that have appeared in a tab, kept until a result has told of them. */
export class Alerts {
  private texts: string[] = [];
  /** Those of a page that the agent has left by itself, which say nothing of the one that it is on. */
  private earlier = new Set<string>();

  /** `shown` is what the agent last saw of the page. */
  add(text: string, shown: string[]): void {
    if (!PROGRESS.test(text) && !squeezed(shown.join("")).includes(squeezed(text)))
      this.texts = [...this.texts.filter((other) => other !== text), text].slice(-KEPT);
  }

  leavePage(): void {
    this.earlier = new Set(this.texts);
  }

  /** Lines for those that this result does not show by itself. */
  take(shown: string[] = []): string[] {
    const told = squeezed(shown.join(""));
    const { earlier } = this;
    this.earlier = new Set();
    return this.texts
      .splice(0)
      .filter((text) => !told.includes(squeezed(text)))
      .map((text) => `alert, shown ${earlier.has(text) ? "on the page before" : "meanwhile"}: ${text}`);
  }
}
