import { BridgeError } from "../../errors.ts";
import type { OptionSearch } from "../../page/act/dropdown.ts";
import { fold } from "../../view/words.ts";
import type { CallContext } from "../calls/call-context.ts";
import { PageRefusal } from "../tabs/document.ts";
import { MOMENT_MS } from "../wait/durations.ts";
import { answered, drawn, lookFor } from "../wait/steps.ts";
import { afterwards, movedOn } from "./afterwards.ts";
import { approach, type FieldTarget, inspect } from "./field.ts";
import { sendKey } from "./keys.ts";
import { clickIfFree, clickInPassing } from "./missed-click.ts";
import { setText } from "./typing.ts";

/** How far a list is scrolled for an option. */
const SCROLLS = 60;
const LONGEST_KEYED = 60;

/** Looks for an option once the page has answered, and on until it shows or the page is at rest without it. */
async function findOption(call: CallContext, { doc, id }: FieldTarget, wanted: string): Promise<OptionSearch> {
  await answered(call, doc);
  const look = () => call.ask(doc.call("findOption", id, wanted, false));
  const first = await look();
  if (first.match) return first;
  const atLeastUntil = performance.now() + (first.listed || first.searchBox ? 0 : MOMENT_MS * 2);
  const { seen, unanswered } = await lookFor(call, look, ({ match }) => match, { doc, atLeastUntil });
  if (unanswered) throw unanswered;
  return seen;
}

async function search(call: CallContext, field: FieldTarget, wanted: string): Promise<OptionSearch> {
  const { doc, id } = field;
  let found = await call.ask(doc.call("findOption", id, wanted, false));
  const collapsed = await call.ask(doc.call("isCollapsed", id));
  if (found.match && !collapsed) return found;
  if (collapsed || !(found.listed || (await call.ask(doc.call("isExpanded", id)))))
    await clickInPassing(call, field, "Choose");
  found = await findOption(call, field, wanted);
  const { listed, searchBox } = found;
  if (!found.match && !found.several && searchBox !== undefined) {
    await setText(call, { ...(await inspect(call, { doc, id: searchBox })), suggests: "open" }, wanted);
    found = await findOption(call, field, wanted);
  }
  for (let scrolls = 0; !found.match && !found.several && scrolls < SCROLLS; scrolls++) {
    if (!(await call.ask(doc.call("scrollOptions", id)))) break;
    found = await findOption(call, field, wanted);
  }
  if (found.match || found.several) return found;
  found = await call.ask(doc.call("findOption", id, wanted, !call.request.program?.routine));
  return found.several ? found : { ...found, listed: listed || found.listed };
}

/** Escape is safe only while the list is open: after that it would close the dialog around it. Not every list heeds it. */
async function close(call: CallContext, field: FieldTarget): Promise<void> {
  const { doc, id } = field;
  const isOpen = async () => {
    if (!(await afterwards(call, () => doc.call("isExpanded", id)))) return false;
    await afterwards(call, () => drawn(call, doc));
    return afterwards(call, () => doc.call("isExpanded", id));
  };
  if (!(await isOpen())) return;
  await sendKey(call, "Escape");
  if (!(await isOpen())) return;
  await clickIfFree(call, field, "Close");
  if (await isOpen()) call.notes.push("Its list is still open.");
}

async function chooseFromList(call: CallContext, field: FieldTarget, values: string[]): Promise<void> {
  const { doc, id } = field;
  if (!values.length) throw new BridgeError("bad-arguments", "No option is given.", "Name at least one.");
  await call.ask(doc.call("beforeOpening"));
  for (const [index, value] of values.entries()) {
    if (movedOn(call))
      throw new BridgeError("interrupted", `The page moved on after ${index} option(s).`, "Look at it.");
    const { match, several, listed } = await search(call, field, value);
    if (!match) {
      await close(call, field);
      const fact = several ? "Several options fit. Give one's whole label." : "No such option showed in the list.";
      throw new PageRefusal(several ? "ambiguous" : "not-found", fact, doc, listed);
    }
    if (!match.selected) await clickInPassing(call, { doc, id: match.id }, "Choose");
    await answered(call, doc);
    if ((await afterwards(call, () => doc.call("showsChoice", id, match))) === false)
      call.notes.push(
        "The option was clicked. The dropdown does not show it as chosen, so see if the page acted on it.",
      );
  }
  await close(call, field);
}

/** Chooses from a native select, or opens any other dropdown and clicks its options. */
export async function choose(call: CallContext, field: FieldTarget, values: string[]): Promise<void> {
  const { doc, id, input, kind } = field;
  if (kind !== "select") {
    if (
      /^(toggle|file|whole|stepper|editor|terminal)$/.test(kind) ||
      (kind === "other" && (await call.ask(doc.call("leavesPage", id))))
    )
      throw new BridgeError("not-editable", "That element has no options.", "Click it, or choose a dropdown.");
    return chooseFromList(call, field, values);
  }
  await approach(call, field, "Choose");
  let kept = true;
  await call.send(async () => (kept = await doc.call("choose", input, values, !call.request.program?.routine)));
  if (!kept)
    call.notes.push("The select went to another option at once: the page has acted on the choice, or refused it.");
}

/** Types into a field with suggestions, and takes the one that says the same, since the text alone may count for nothing. */
export async function typeAndChoose(call: CallContext, field: FieldTarget, value: string): Promise<void> {
  await call.ask(field.doc.call("beforeOpening"));
  const suggested = async (slowly: boolean) => {
    await setText(call, { ...field, suggests: slowly ? "open" : field.suggests }, value, slowly);
    return movedOn(call) ? { match: undefined, listed: "" } : await findOption(call, field, value);
  };
  let { match, listed } = await suggested(false);
  // Some pages follow the keys and not the text, and have seen only the last one.
  if (listed && !match && !fold(listed).includes(fold(value).slice(0, 20)) && value.length <= LONGEST_KEYED) {
    await setText(call, field, "");
    ({ match, listed } = await suggested(true));
  }
  if (match) return clickInPassing(call, { doc: field.doc, id: match.id }, "Choose");
  if (!listed) return;
  call.notes.push("No suggestion says just what was typed, so none was chosen.");
  call.page.push(`${JSON.stringify(field.name)} suggests: ${listed}`);
}
