import type { FormFacts } from "../../protocol/page.ts";
import { isSecretParameter } from "../../redact/urls.ts";
import { census } from "../dom/census.ts";
import { filledSecretFields, isSecretField, realValue } from "../facts/secrets.ts";

function charsetOf(form: EventTarget | null): string {
  const accepted = form instanceof HTMLFormElement && form.getAttribute("accept-charset")?.match(/[\w-]+/)?.[0];
  // A form in a UTF-16 page is sent as UTF-8.
  return (accepted || document.characterSet).replace(/^utf-16.*/i, "utf-8");
}

/**
 * Reports what the page's fields are, ahead of any request that could be made from them. A page cannot be asked once its
 * form is on its way, and may have emptied its fields by the time that a script's request is.
 */
export function watchForms(report: (facts: FormFacts) => void): void {
  let reported = "";
  const look = ({ type, target }: Event) => {
    census.update();
    const doubtful = [...census.inputs].filter((input) => isSecretParameter(input.name, realValue(input)));
    const facts = {
      secrets: filledSecretFields().map(realValue),
      plainNames: doubtful.filter((input) => input.type !== "hidden" && !isSecretField(input)).map(({ name }) => name),
      charset: type === "formdata" ? charsetOf(target) : undefined,
    };
    const text = JSON.stringify(facts);
    if (text !== reported && (facts.charset || facts.secrets.length || facts.plainNames.length)) report(facts);
    reported = text;
  };
  for (const type of ["click", "formdata"]) addEventListener(type, look, true);
  addEventListener("keydown", (event) => event.key === "Enter" && look(event), true);
  addEventListener("change", (event) => isSecretField(event.composedPath()[0] as Element) && look(event), true);
}
