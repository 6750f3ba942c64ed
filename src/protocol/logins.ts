import { z } from "zod";
import type { Fields } from "./questions.ts";

/** Why a login is held back: the site refused one of its values, has not answered yet, or gave an unclear answer. */
const blockSchema = z.strictObject({
  why: z.enum(["password", "code", "field", "unconfirmed", "unclear"]),
  since: z.string(),
});

/** The owner's word on a form that does not show that it signs in. */
const formAnswerSchema = z.strictObject({ key: z.string(), about: z.string(), allowed: z.boolean() });
export type FormAnswer = z.output<typeof formAnswerSchema>;

export const loginSchema = z.strictObject({
  origin: z.string(),
  username: z.string(),
  password: z.string().optional(),
  passwordCommand: z.string().optional(),
  /** An `otpauth://totp` address. */
  totp: z.string().optional(),
  codeCommand: z.string().optional(),
  /** The form's further fields, by label or name. An empty value says that the field may stay empty. */
  fields: z.array(z.tuple([z.string(), z.string()])).optional(),
  /** It is used without a question. */
  auto: z.boolean(),
  /** Where not empty, the only agents that may use it. */
  agents: z.array(z.string()),
  forms: z.array(formAnswerSchema).optional(),
  blocked: blockSchema.optional(),
});
export type Login = z.output<typeof loginSchema>;

/** What is not named stays as it is. `totp` is as it was typed. */
export interface LoginChange
  extends Partial<Pick<Login, "password" | "passwordCommand" | "totp" | "codeCommand" | "fields" | "auto" | "agents">> {
  removeCode?: boolean;
  removeFields?: string[];
  forgetForms?: boolean;
  /** Lets a blocked login be tried again. */
  retry?: boolean;
}

/** A login as the owner gives it. `site` is as it was typed. */
export interface NewLogin extends LoginChange {
  site: string;
  username: string;
}

/** A login as the owner is shown it. A command or a field may hold a secret too, so those are left out. */
export interface LoginRow extends Pick<Login, "origin" | "username" | "auto" | "agents" | "blocked"> {
  passwordFrom: "command" | "vault";
  codeFrom?: "command" | "seed";
  fields: string[];
  forms: Array<Omit<FormAnswer, "key">>;
  /** Why an agent that it is meant for cannot use it. */
  problems: string[];
}

/** What came of trying one of a login's commands. */
export interface CommandTrial {
  part: "password" | "code";
  failure?: string;
}

export const BLOCKS: Record<NonNullable<Login["blocked"]>["why"], string> = {
  password: "the site refused its password",
  code: "the site refused its one-time code",
  field: "the site refused one of its further fields",
  unconfirmed: "the site has not answered its last attempt",
  unclear: "nothing showed whether its last attempt worked",
};

/** A refused login waits to be put right. One that is blocked for any other reason is used again once the owner approves. */
export const isRefused = ({ blocked }: Pick<Login, "blocked">): boolean =>
  /^(password|code|field)$/.test(blocked?.why ?? "");

export const describeBlock = (blocked: NonNullable<Login["blocked"]>): string =>
  `${isRefused({ blocked }) ? "not used" : "not used without asking"}, because ${BLOCKS[blocked.why]}`;

/** What the driver knows of a login. */
export interface OfferedLogin extends Pick<Login, "origin" | "username"> {
  refused: boolean;
  /** The names of its further fields. */
  fields: string[];
  forms: Array<Omit<FormAnswer, "about">>;
}

/** The steps of a sign-in, in their order. */
export const LOGIN_PARTS = ["username", "password", "code"] as const;
/** A step that asks only for a further `field` may come at any point. */
export type LoginPart = (typeof LOGIN_PARTS)[number] | "field";

export interface FormField {
  id: number;
  label: string;
  name: string;
  masked?: boolean;
  filled?: boolean;
  required?: boolean;
  /** The question that it answers, where it is alone in its form. */
  question?: string;
}

/** A field's name as it is compared: a label may differ in case, and end in a colon or a star. */
export const fieldKey = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]/gu, "");

/** Which of the names of a login's further fields is this one's. */
export const storedName = (names: string[], { question = "", label, name }: FormField): string | undefined =>
  [question, label, name].flatMap((word) => names.filter((one) => fieldKey(one) === fieldKey(word)))[0];

/** A form that gets nothing without the owner's word. */
export interface Doubt {
  /** The same for the same form on another day. */
  key: string;
  why: string;
  /** Its heading, fields and button. */
  shown: Fields;
}

/** The driver's request for one step's values. */
export interface LoginRequest {
  agent: string;
  /** Of the frame that holds the form. */
  origin: string;
  url: string;
  account?: string;
  part: LoginPart;
  /** A field for a code that stands beside the password. */
  codeField?: FormField;
  extras: FormField[];
  doubt?: Doubt;
}

export interface LoginValues {
  username: string;
  password?: string;
  code?: string;
  extras: Array<[id: number, value: string]>;
}

/** The fields that would be sent empty. Nothing is handed out for such a form. */
export interface Missing {
  missing: FormField[];
}

/** `unsent`: the values never left in a request. `finished`: they were accepted, and no further step follows. */
export type LoginVerdict = "accepted" | "finished" | "refused" | "unclear" | "unsent";

/** A secret that a site has been given, in each way that its pages might repeat it. */
export interface Revealed {
  origin: string;
  spellings: string[];
}
