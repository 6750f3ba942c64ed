import type { FormField, LoginPart } from "./logins.ts";

/**
 * What a form is. A `sign-in` shows that by its shape. A `step` asks for a secret alone, which is right only in a
 * sign-in that is under way, and is `named` if it speaks of one. A `doubtful` form needs the owner's word, and an
 * `other` gets nothing.
 */
export type Standing =
  | { is: "sign-in"; why?: undefined }
  | { is: "step"; why: string; named: boolean }
  | { is: "doubtful" | "other"; why: string };

/** From the surest down. */
export const STANDINGS: Array<Standing["is"]> = ["sign-in", "step", "doubtful", "other"];

/** The step of a sign-in that a document shows. Its numbers are element ids. */
export interface SignInForm {
  part: LoginPart;
  origin: string;
  standing: Standing;
  heading?: string;
  /** Each field that can be filled. */
  fields: FormField[];
  username?: number;
  password?: number;
  /** One field, or a row of boxes. */
  code?: number[];
  /** The fields that are none of those. */
  extras: number[];
  button?: { id: number; label: string };
  /** Where submitting would send it, unless a script takes over. */
  action?: string;
  /** The account that a password is asked for, where the form has fixed that. */
  account?: string;
  /** One of its fields takes the text of a CAPTCHA. */
  captcha?: boolean;
}

/** How long a site is given to answer a request that only tests whom it admits. */
export const PROBE_MS = 8000;

/** A site's answer to such a request. `elsewhere`: it redirects to another origin. */
export interface Admission {
  status: number | "elsewhere" | "failed";
  /** After any redirect. */
  url: string;
  asksPassword: boolean;
}

/** What a step of a sign-in was given. */
export interface Given {
  account: string;
  /** Of the field that got the password, if one did. */
  passwordLabel?: string;
  /** The labels of the further fields that stood beside the login's own. */
  extras?: string[];
}

/** What a document shows of a sign-in, and of how one has ended. */
export interface SignInSurvey {
  origin: string;
  url: string;
  form?: SignInForm;
  /** The same or another form, taken as one that asks only for further fields. */
  further?: SignInForm;
  /** What only the owner can get past. */
  obstacle?: "CAPTCHA" | "passkey";
  /** Its words, where it has too few to be a page of the site's own business. */
  text?: string;
  /** The words of what it marks as an error. */
  errors: string[];
  /** Where its links lead. */
  links: string[];
  /** The short labels of its links and buttons. */
  ways: string[];
  offersSignOut: boolean;
  /** It shows an empty field, other than for a search. */
  blanks: boolean;
  /** It shows the name of the account. */
  namesAccount: boolean;
  /** One of its links or buttons says that name and nothing else. */
  hasAccountMenu: boolean;
  /** The lines in which it welcomes someone, in words that are known. */
  greetings: string[];
  /** The names, never the values, of what it keeps in storage and in the cookies that scripts can see. */
  stored: string[];
  /** What was filled in has been kept from leaving, for this reason. */
  stopped?: string;
}
