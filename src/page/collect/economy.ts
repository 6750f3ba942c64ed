import { MARKS, mark } from "../../protocol/view.ts";
import { findElement, idOf } from "../dom/ids.ts";
import { destinationOf } from "./link.ts";
import type { Named, Placed } from "./writer.ts";

const ALIKE_SHOWN = 3;
const NAMELESS = /^(clickable|draggable) "\([^"]*\)" .$/;

/** A chart may have hundreds of marks that can be clicked and that have no names. A few stand for the rest. */
function withoutRunsOfNameless(lines: Placed[]): Placed[] {
  const shapeOf = (line?: Placed) => line?.text.replace(MARKS, "\u0002");
  const kept: Placed[] = [];
  for (let at = 0; at < lines.length; ) {
    const shape = shapeOf(lines[at]) ?? "";
    let end = at + 1;
    if (NAMELESS.test(shape)) while (shapeOf(lines[end]) === shape) end++;
    const run = lines.slice(at, end);
    const next = run.length > 12 ? run[ALIKE_SHOWN] : undefined;
    const rest = next && { ...next, text: `(${run.length - ALIKE_SHOWN} more alike, in mode index)` };
    kept.push(...(rest ? [...run.slice(0, ALIKE_SHOWN), rest] : run));
    at = end;
  }
  return kept;
}

/** A drop area matters where there is something to drag, or where it says what it takes. */
function withoutIdleDropAreas(lines: Placed[], named: Named[]): Placed[] {
  const drags = named.some(({ role }) => role === "draggable");
  const isIdle = ({ role, names: [name], element }: Named) =>
    role === "droparea" &&
    (drags
      ? !name && element.querySelector("textarea,[role=textbox]")
      : !name || element.querySelector("a,button,input,[role]"));
  const idle = new Set(named.filter(isIdle).map(({ element }) => element));
  return lines.filter(({ element, text }) => !(idle.has(element) && text.startsWith("droparea ")));
}

/** The words above a field are its name too. */
function withoutLabels(lines: Placed[]): Placed[] {
  const isNameOf = ({ text, kind }: Placed, next?: Placed) =>
    kind === "text" &&
    next?.kind === "control" &&
    /^(textbox|searchbox|combobox|spinbutton|slider) /.test(next.text) &&
    next.text.startsWith(` ${JSON.stringify(text)} `, next.text.indexOf(" "));
  return lines.filter((line, at) => !isNameOf(line, lines[at + 1]));
}

const TOGGLE = /^checkbox ("(?:[^"\\]|\\.)*") /;

/**
 * What every row of a list repeats is given once: the name that all their checkboxes share, and a ref for a mere
 * number whose address the row has already.
 */
function withoutRepeatsInRows(lines: Placed[], named: Named[]): void {
  const names = new Map(named.map(({ element, names }) => [element, names[0]]));
  let toggleAbove: string | undefined;
  for (const line of lines) {
    if (!line.row || line.alone) {
      toggleAbove = undefined;
      continue;
    }
    const addresses = new Set<string>();
    const links = [...line.text.matchAll(MARKS)]
      .flatMap(([, id]) => findElement(Number(id)) ?? [])
      .filter((one) => destinationOf(one) && one.matches(":not([role],[onclick],[data-method],[download])"));
    for (const [at, link] of links.length > 2 ? links.entries() : []) {
      const address = destinationOf(link) ?? "";
      const worded = /\p{L}{3}/u.test(names.get(link) ?? "");
      if (addresses.has(address) && !worded) {
        // Without its ref, a link's words would run into those of a link that follows at once.
        const ref = mark(idOf(link));
        const next = links[at + 1];
        line.text = line.text.replace(ref, next && line.text.includes(`${ref} ${names.get(next)}`) ? " ·" : "");
      }
      if (worded) addresses.add(address);
    }
    const toggle = TOGGLE.exec(line.text)?.[1];
    if (toggle && toggle === toggleAbove && line.atoms.length > 1) line.text = line.text.replace(TOGGLE, "checkbox ");
    toggleAbove = toggle;
  }
}

/** Leaves out of a view what costs tokens and tells nothing more. */
export function economise(lines: Placed[], named: Named[]): Placed[] {
  const kept = withoutIdleDropAreas(withoutLabels(withoutRunsOfNameless(lines)), named);
  withoutRepeatsInRows(kept, named);
  return kept;
}
