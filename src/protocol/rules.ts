import { z } from "zod";

export const RULES = ["allow", "read-only", "confirm", "deny"] as const;
export type Rule = (typeof RULES)[number];

export const SITE_DEFAULTS = ["allow", "ask", "deny"] as const;

/** What makes requests, sockets, controls or words alike, so that one answer can stand for them all. */
const likenessSchema = z.strictObject({
  kind: z.enum(["request", "socket", "control", "words"]),
  /** A host, with its port unless that is the usual one. */
  site: z.string(),
  method: z.string().optional(),
  /** A `*` stands for a part that looked like an id. */
  path: z.string().optional(),
  /** The name of a GraphQL or JSON-RPC operation, a control as a view prints it, or the site that words come from. */
  operation: z.string().optional(),
  /** Whether an action set the request off, or the page made it by itself. */
  by: z.enum(["agent", "page"]).optional(),
  /** Each field of its address, headers and body, as `name=value`. A `*` stands for data. */
  details: z.array(z.string()).optional(),
  /** What names the stored GraphQL document that it asks for, which may be a query or a mutation. */
  persisted: z.string().optional(),
});
export type Likeness = z.output<typeof likenessSchema>;

export const answerSchema = likenessSchema.extend({ answer: z.enum(["allow", "drop", "read"]) });
export type RememberedAnswer = z.output<typeof answerSchema>;

export const siteRulesSchema = z.strictObject({
  default: z.enum(SITE_DEFAULTS),
  /** Patterns are in canonical form. */
  rules: z.array(z.strictObject({ pattern: z.string(), rule: z.enum(RULES) })),
  answers: z.array(answerSchema).optional(),
});
export type SiteRules = z.output<typeof siteRulesSchema>;

/** Everything that decides where agents may go. */
export interface Policy extends SiteRules {
  /** Patterns that the owner allowed until the bridge stops. */
  once: string[];
  ownPorts: number[];
}

/** What one agent's grant adds to the policy. */
export interface Limits {
  readOnly: boolean;
  /** Where not empty, the only sites that the agent may visit. */
  sites: string[];
  /** The origin of the built-in test page, for the agent that runs that test. */
  exempt?: string;
}
