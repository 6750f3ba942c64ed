import { JSON_FLAG, type Spec } from "./spec.ts";

const rules = () => import("./desktop/rules.ts");
const approvals = () => import("./desktop/approvals.ts");

const siteRule = (
  rule: "allow" | "read-only" | "confirm" | "deny" | "forget",
  summary: string,
  site: string,
): Spec => ({
  usage: `${rule} <pattern>`,
  summary,
  example: `browser-bridge sites ${rule} ${site}`,
  load: async () => (await rules()).setRule(rule),
});

/** The desktop's commands that decide what agents may do. */
export const RULES: Spec[] = [
  {
    usage: "pause",
    summary: "Stop every agent from acting or looking, in every profile unless one is named",
    example: "browser-bridge pause",
    findsProfiles: true,
    load: async () => (await rules()).pause,
  },
  {
    usage: "resume",
    summary: "Lift every pause",
    example: 'browser-bridge resume --note "Signed in"',
    options: { "--note <text>": "a note for the agent", "--agent <agent>": "only this agent" },
    load: async () => (await rules()).resume,
  },
  {
    usage: "sites",
    summary: "Site rules",
    example: "browser-bridge sites deny bank.example",
    commands: [
      {
        usage: "list",
        summary: "List the rules, the sites that are allowed until restart, and remembered answers",
        example: "browser-bridge sites list",
        options: JSON_FLAG,
        load: async () => (await rules()).listSites,
      },
      siteRule("allow", "Let agents use a site", "192.168.1.0/24"),
      siteRule("read-only", "Let agents only read a site", "mail.example.com"),
      siteRule("confirm", "Hold a site's writes for your approval", "shop.example"),
      siteRule("deny", "Keep every request from a site", "bank.example"),
      siteRule("forget", "Remove a rule, or withdraw what you have approved for a site", "shop.example"),
      {
        usage: "default <rule>",
        summary: "Set allow, ask or deny for public sites without a rule",
        example: "browser-bridge sites default ask",
        load: async () => (await rules()).setDefault,
      },
    ],
  },
  {
    usage: "approvals",
    summary: "Open questions",
    example: "browser-bridge approvals list",
    commands: [
      {
        usage: "list",
        summary: "List what is waiting for you",
        example: "browser-bridge approvals list",
        options: JSON_FLAG,
        load: async () => (await approvals()).list,
      },
      {
        usage: "show <id>",
        summary: "Show one question with every field that would be sent",
        example: "browser-bridge approvals show 3fa85f64",
        options: JSON_FLAG,
        load: async () => (await approvals()).show,
      },
      {
        usage: "approve <id>",
        summary: "Say yes",
        example: "browser-bridge approvals approve 3fa85f64 --always",
        options: {
          "--always": "also for later ones like it; for a site, make it a rule",
          "--read": "mark a persisted GraphQL query as one that only reads, for good",
          "--code-stdin": "read the code that a sign-in asks for from stdin",
        },
        load: async () => (await approvals()).answer(true),
      },
      {
        usage: "deny <id>",
        summary: "Say no",
        example: "browser-bridge approvals deny 3fa85f64",
        options: { "--always": "also drop later ones like it; for a site, make it a rule" },
        load: async () => (await approvals()).answer(false),
      },
      {
        usage: "forget <id>",
        summary: "Forget an answer that was given with --always; `sites list` shows them",
        example: "browser-bridge approvals forget 9c1e04b7",
        load: async () => (await approvals()).forget,
      },
    ],
  },
];
