import { z } from "zod";

export const RULES = ["allow", "read-only", "confirm", "deny"] as const;
export type Rule = (typeof RULES)[number];

export const SITE_DEFAULTS = ["allow", "ask", "deny"] as const;

export const siteRulesSchema = z.strictObject({
  default: z.enum(SITE_DEFAULTS),
  /** Patterns are in canonical form. */
  rules: z.array(z.strictObject({ pattern: z.string(), rule: z.enum(RULES) })),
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
