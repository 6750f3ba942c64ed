import type { Reading } from "../../protocol/view.ts";
import type { SeenLines } from "../../view/seen.ts";
import type { Shown } from "../../view/shown.ts";
import type { Doc } from "../tabs/document.ts";
import { Alerts } from "./alerts.ts";

export interface ShownView {
  doc: Doc;
  session: string;
  url: string;
  title: string;
  position: string;
  lines: Shown[];
  /** Every line of this document that the caller has been given. */
  seen: SeenLines;
  at: number;
  focus?: string;
  restyles?: number;
  covered: Reading["covered"];
}

/** The last view of a tab that a caller was given, which the next answer is a change from. */
export class Baseline {
  private view?: ShownView;
  private readonly alerts = new Alerts();

  /** Whether anyone has been shown this document. */
  covers(doc?: Doc): boolean {
    return doc !== undefined && this.view?.doc === doc;
  }

  /** The last view, if it was this caller who was shown it. */
  last(session: string): ShownView | undefined {
    return this.view?.session === session ? this.view : undefined;
  }

  replace(view: ShownView): void {
    this.view = view;
  }

  noteAlert(text: string): void {
    this.alerts.add(text, this.texts);
  }

  leavePage(): void {
    this.alerts.leavePage();
  }

  /** The alerts since the last result that neither it nor this one shows. */
  takeAlerts(page: string[]): string[] {
    return this.alerts.take([...this.texts, ...page]);
  }

  forget(): void {
    this.view = undefined;
    this.alerts.take();
  }

  private get texts(): string[] {
    return this.view?.lines.map(({ text }) => text) ?? [];
  }
}
