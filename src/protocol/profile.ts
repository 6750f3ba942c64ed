import { misuse } from "../errors.ts";
import { oneLine, unwrapPasted } from "../text.ts";

// A profile is a bridge with a name, such as "work". A desktop with one bridge needs none.

/** Short and plain enough for a folder, an entry on the server and an MCP client's name for a server. */
export const PROFILE_NAME = /^[a-z0-9][a-z0-9_-]{0,23}$/;

/** The default root's name, until it is given another. */
export const DEFAULT_PROFILE = "default";

export const spelledAsProfile = (typed: string): string => unwrapPasted(typed).toLowerCase();

export function checkProfileName(typed: string): string {
  const name = spelledAsProfile(typed);
  if (PROFILE_NAME.test(name)) return name;
  throw misuse(
    `"${oneLine(typed, 40)}" cannot be a profile's name.`,
    "Use up to 24 of a to z, digits, dashes and underscores, such as work.",
  );
}

/** What the owner sees the product called. */
export const productTitle = (profile?: string): string => (profile ? `Pikobot (${profile})` : "Pikobot");

/** Makes each desktop command that our own words suggest name the profile, so that it can be typed as it stands. */
export function aimedAt(profile: string | undefined, words: string): string {
  const suggestion = /(?<![\w/-])browser-bridge (?!(?:init|profiles|mcp)\b|[^\n]*--(?:profile|bridge-root) )(?=[a-z])/g;
  return profile ? words.replace(suggestion, `$&--profile ${profile} `) : words;
}
