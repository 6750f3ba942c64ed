import { census } from "./census.ts";

const index = new Map<Element | null, HTMLLabelElement[]>();
let indexedAt = "";

function labelsOf(control: Element): HTMLLabelElement[] {
  const now = `${census.mutations} ${census.labels.size}`;
  if (indexedAt !== now) {
    census.update();
    index.clear();
    for (const label of census.labels) index.set(label.control, [...(index.get(label.control) ?? []), label]);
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
