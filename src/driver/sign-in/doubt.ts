import { createHash } from "node:crypto";
import { plain } from "../../page/sign-in/vocabulary.ts";
import type { Doubt } from "../../protocol/logins.ts";
import type { Fields } from "../../protocol/questions.ts";
import type { SignInForm } from "../../protocol/sign-in.ts";
import { staysOnSite } from "./same-site.ts";

/** Why the form gets nothing, whatever the owner would say. */
export function unfitness({ standing, origin, action }: SignInForm): string | undefined {
  if (standing.is === "other") return standing.why;
  const safe = origin.startsWith("http") && staysOnSite(origin, action);
  return safe ? undefined : "it would be sent to another site or without encryption";
}

/** Names a form by what a person sees of it and where it is sent. Whatever has a digit may differ from day to day. */
export function keyOf({ part, heading = "", fields, button, action }: SignInForm, url: string): string {
  const { pathname = "" } = URL.parse(action?.startsWith("http") ? action : url) ?? {};
  const path = pathname.replace(/;.*/, "").replace(/[^/]*\d[^/]*/g, "");
  const words = [heading, ...fields.map(({ label }) => label), button?.label ?? ""].map((text) =>
    plain(text.replace(/\S*\d\S*/g, "")),
  );
  return createHash("sha256")
    .update(JSON.stringify([part, path, words]))
    .digest("base64url")
    .slice(0, 22);
}

/** Undefined where the form needs no word from the owner. `follows`: it is the next step of a sign-in that is under way. */
export function doubtAbout(form: SignInForm, url: string, follows: boolean): Doubt | undefined {
  const { standing, heading, fields, button, username, password, code = [] } = form;
  if (standing.is === "sign-in" || (standing.is === "step" && follows)) return undefined;
  const use = (id: number) =>
    id === username
      ? "Field for the name"
      : id === password
        ? "Field for the password"
        : id === code[0]
          ? "Field for the code"
          : "Other field";
  const shown: Fields = [
    ["Heading", heading ?? "(none)"],
    ...fields
      .filter(({ id }) => code.indexOf(id) < 1)
      .map(({ id, label, question }): Fields[number] => [use(id), question ?? label]),
    ["Button", button?.label ?? "(none)"],
  ];
  return { key: keyOf(form, url), why: standing.why, shown };
}
