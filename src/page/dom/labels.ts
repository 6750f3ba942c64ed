import { census } from "./census.ts";

let index = new Map<Element | null, HTMLLabelElement[]>();
let indexedAt = "";

function labelsOf(control: Element): HTMLLabelElement[] {
  const now = `${census.mutations} ${census.labels.size}`;
  if (indexedAt !== now) {
    census.update();
    index = Map.groupBy(census.labels, (label) => label.control);
    // A label that was copied from the field above still points at that one, and stands before its own.
    for (const [control, labels] of [...index].filter(([one, { length }]) => one && length > 1))
      for (const label of labels) {
        const next = label.nextElementSibling;
        if (!next?.matches("input,select,textarea") || index.has(next)) continue;
        index.set(next, [label]).set(control, index.get(control)?.filter((one) => one !== label) ?? []);
      }
    indexedAt = now;
  }
  return index.get(control) ?? [];
}

// Chrome searches the whole document for each control's `labels`, which makes naming a long table's buttons quadratic.
// This world's prototypes are ours alone, so the naming library gets the index too.
for (const { prototype } of [HTMLInputElement, HTMLButtonElement, HTMLSelectElement, HTMLTextAreaElement])
  Object.defineProperty(prototype, "labels", {
    get(this: Element) {
      return labelsOf(this);
    },
  });
