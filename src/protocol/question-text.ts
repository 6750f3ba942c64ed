import { printable } from "../text.ts";
import type { OwnerQuestion } from "./owner.ts";
import type { WordsQuestion } from "./questions.ts";
import type { Likeness, RememberedAnswer } from "./rules.ts";

// How the CLI, the console and a push word a question.

/** What the agent asks for. Apart from a host's name it holds nothing of the page. */
export function wishOf(question: OwnerQuestion): string {
  switch (question.kind) {
    case "site":
      return `open ${question.site}`;
    case "tool":
      return `use ${question.tool}`;
    case "request":
      return `send a ${question.method} request to ${question.site}`;
    case "words":
      return `write to ${question.site}`;
    case "socket":
      return `open a socket to ${question.site}`;
    case "control":
      return `use a control on ${question.site}`;
    case "login":
      return `sign in to ${question.site}`;
    case "code":
      return `enter the code that ${question.site} has sent you`;
  }
}

/** The page did it by itself, with no action of the agent. */
export const isBackground = (question: OwnerQuestion): boolean =>
  (question.kind === "request" || question.kind === "socket") && question.action === undefined;

function remarksOnWords({ url, shown, consents }: WordsQuestion): string[] {
  const unknown = consents.flatMap(({ site, operation }) => (operation ? [] : site));
  return [
    ...(url ? [] : ["The agent is asking ahead, for its whole job."]),
    ...(shown.length ? [`In the last 24 hours it has been shown your pages on ${shown.join(", ")}.`] : []),
    ...(unknown.length ? [`Nothing shows that you use ${unknown.join(", ")}.`] : []),
    "Whatever it has read could be in what it writes. An approval lets it write there for 24 hours.",
  ];
}

/** What else the owner needs to know before answering. */
export function remarksOn(question: OwnerQuestion): string[] {
  const remarks: string[] = [];
  if (isBackground(question)) remarks.push("The page did this by itself. No action of the agent set it off.");
  else if (question.kind === "control") remarks.push(`The control is ${question.control}.`);
  else if ("action" in question) remarks.push(`Set off by: ${question.action}`);
  if ("from" in question && question.from !== question.site) remarks.push(`It comes from a page of ${question.from}.`);
  if ("account" in question) remarks.push(`The account is ${question.account}.`, ...(question.concerns ?? []));
  if (question.kind === "site" && question.private)
    remarks.push("This is a private address, on your computer or your network.");
  if (question.kind === "words") remarks.push(...remarksOnWords(question));
  if (question.kind === "request" && question.like.persisted)
    remarks.push(
      `${question.readOnly ? "The site is read-only. " : ""}This asks for a stored GraphQL document, and only the site knows whether that reads or changes something.`,
    );
  if (question.kind === "socket") remarks.push("Once the socket is open, nobody checks the messages on it.");
  if (question.kind === "control") remarks.push("The site is read-only, and this control may change something.");
  if (question.kind === "request")
    remarks.push(
      question.mayEscape
        ? "If the browser's connection is lost before you answer, Chrome may send it anyway."
        : "If the browser's connection is lost before you answer, it is not sent.",
    );
  return remarks;
}

/** What an answer for good applies to. */
export function describeLikeness({
  kind,
  site,
  method,
  path = "",
  operation,
  by,
  details,
  persisted,
}: Likeness): string {
  if (kind === "control") return `${operation} on ${site}${path}`;
  if (kind === "words") return `writing to ${site}${operation ? ` after reading ${operation}` : ""}`;
  const fields = details ? details.join(", ") : persisted;
  const cause = by && { agent: ", when an agent's action sets it off", page: ", when the page sends it by itself" }[by];
  const named = `${kind === "socket" ? "socket" : method} ${site}${path}${operation ? ` (${operation})` : ""}`;
  return `${named}${fields ? ` with ${fields}` : ""}${cause ?? ""}`;
}

/** A stored answer, as a listing shows it. */
export function describeAnswer(answer: RememberedAnswer): string {
  const isWide = answer.kind === "request" && answer.answer === "allow" && !answer.details;
  return describeLikeness(answer) + (isWide ? " (too wide: a request that may name another operation asks again)" : "");
}

/** The answers for good that a yes or a no would store. A `read` is kept whatever its variables are, and whoever asks. */
export function answersFor(question: OwnerQuestion, answer: RememberedAnswer["answer"]): RememberedAnswer[] {
  if (question.kind === "words") return question.consents.map((like) => ({ ...like, answer }));
  if (!("like" in question)) return [];
  const reads = answer === "read" || (answer === "allow" && question.kind === "request" && question.readOnly);
  return [{ ...question.like, answer, ...(reads && { answer: "read", by: undefined, details: undefined }) }];
}

/** What "always" would cover, for the questions that are not about a whole site. */
export const coverageOf = (question: OwnerQuestion): string =>
  answersFor(question, "allow")
    .map((answer) => describeLikeness(answer) + (answer.answer === "read" ? ", as a read" : ""))
    .join("; ");

const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** A value on one line with nothing left out: what a person cannot see is written as an escape. */
export function spelledOut(text: string): string {
  const code = (found: string) => `\\u{${found.codePointAt(0)?.toString(16)}}`;
  return printable(text.replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (found) => NAMED[found] ?? code(found)));
}
