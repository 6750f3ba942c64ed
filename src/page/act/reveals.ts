import { quote } from "../../view/print.ts";
import { elementOf } from "../dom/ids.ts";
import { closest } from "../dom/tree.ts";
import { nameOf } from "../facts/name.ts";
import { controlRole } from "../facts/role.ts";
import { learnSecrets, masked } from "../facts/secrets.ts";

const REVEALING =
  "summary,[role=tab],[role=link],[role=treeitem],[aria-expanded],[aria-haspopup]:not([aria-haspopup=false]),[popovertarget],[commandfor],[aria-sort]";
/** These may come with `aria-expanded` or `aria-controls`, and still set something. */
const SETTING =
  "input,select,textarea,[contenteditable],[role=combobox],[role=switch],[role$=checkbox],[role$=radio],[role=option],[aria-pressed]";
const SEARCH_FIELD = "input[type=search],[role=searchbox]";
const SEARCH_AREA = "search,[role=search]";
const SEARCH_NAMES = /^(q|s|query|search|keywords?|term)$/i;

/** A form with neither method nor action is also how a script's form looks, so that alone says nothing. */
function onlyFetches(form: HTMLFormElement, control: Element): boolean {
  const attribute = (name: string) =>
    control.getAttribute(`form${name}`) ?? Element.prototype.getAttribute.call(form, name);
  const all = (selector: string) => [...Element.prototype.querySelectorAll.call(form, selector)];
  const method = attribute("method")?.toLowerCase();
  if ((method ?? "get") !== "get" || all("textarea,[type=password],[type=file]").length) return false;
  const searches = all("input").some(
    (one) => one.matches(SEARCH_FIELD) || SEARCH_NAMES.test(one.getAttribute("name") ?? ""),
  );
  return method === "get" || searches || /^(?!#|javascript:)./i.test(attribute("action") ?? "");
}

/** Whether an element's markup says that using it only shows or fetches something. */
function onlyReveals(element: Element): boolean {
  const { form } = element as HTMLInputElement;
  const takesPart = form instanceof HTMLFormElement && !element.matches("[type=button]");
  if (takesPart && onlyFetches(form, element)) return true;
  if (element.matches(SEARCH_FIELD) || closest(element, (one) => one.matches(SEARCH_AREA))) return true;
  if (element.matches(SETTING) || (takesPart && element.matches("button,[type=submit]"))) return false;
  const control = closest(element, (one) => one.matches(REVEALING) || controlRole(one));
  return control?.matches(REVEALING) ?? false;
}

/** A control as a question names it, unless it needs none on a read-only site. */
export function controlToAskAbout(id: number): string | undefined {
  const element = elementOf(id);
  if (onlyReveals((element instanceof HTMLLabelElement && element.control) || element)) return undefined;
  learnSecrets();
  return `${controlRole(element) ?? element.localName} ${quote(masked(nameOf(element)).slice(0, 100))}`;
}
