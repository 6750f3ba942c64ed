import { z } from "zod";
import { BridgeError } from "../errors.ts";
import { canonicalPattern } from "../policy/pattern.ts";
import type { AuditFilter } from "../protocol/owner.ts";
import { answerSchema, RULES, SITE_DEFAULTS } from "../protocol/rules.ts";
import { screenInputSchema } from "../protocol/screen.ts";
import { TOOL_SETS } from "../tools/table.ts";
import { auditQuery } from "./audit-query.ts";
import { annotationSchema, type ConsoleBackend, type DeviceRow } from "./backend.ts";
import type { Devices } from "./devices.ts";

interface Asking {
  backend: ConsoleBackend;
  devices: Devices;
  device: DeviceRow;
}

type Route = (asking: Asking, given: unknown) => unknown;

function route<Schema extends z.ZodType>(
  schema: Schema,
  handle: (asking: Asking, given: z.output<Schema>) => unknown,
): Route {
  return (asking, given) => {
    const parsed = schema.safeParse(given);
    if (parsed.success) return handle(asking, parsed.data);
    throw new BridgeError(
      "misuse",
      `The request has a missing or wrong value at ${parsed.error.issues[0]?.path.join(".") || "its top level"}.`,
    );
  };
}

function asDriver({ backend, device }: Asking): ConsoleBackend {
  if (backend.driving?.device === device.id) return backend;
  throw new BridgeError(
    "not-driving",
    backend.driving ? `${backend.driving.name} is driving.` : "Nobody is driving.",
    "Take over first.",
  );
}

function control({ backend: { driving }, device }: Asking): object {
  return {
    driving: driving !== undefined,
    you: driving?.device === device.id,
    driver: driving?.name,
    agent: driving?.agent,
    since: driving?.since,
  };
}

const withSite = (filter: AuditFilter): AuditFilter => ({
  ...filter,
  site: filter.site && canonicalPattern(filter.site),
});

const name = z.string().max(300);
const login = { site: z.string().max(2000), username: z.string() };
const loginUse = { auto: z.boolean().optional(), agents: z.array(name).max(200).optional() };
const loginParts = z
  .object({
    password: z.string(),
    totp: z.string(),
    fields: z.array(z.tuple([z.string(), z.string()])),
    removeFields: z.array(z.string()),
    removeCode: z.boolean(),
    forgetForms: z.boolean(),
    retry: z.boolean(),
  })
  .partial().shape;
const watched = z.object({ agent: name.optional(), tab: name.optional() });
const note = z.string().max(2000).optional();

/** The console's API, apart from signing in, the state and the picture. A watch-only device may only GET. */
export const ROUTES: Record<string, Route> = {
  "GET /api/control": control,
  "GET /api/audit": route(auditQuery, ({ backend }, filter) => backend.audit(withSite(filter))),
  "GET /api/audit/runs": route(auditQuery, ({ backend }, filter) => backend.lastRuns(withSite(filter))),
  "GET /api/report": route(auditQuery, ({ backend }, { since }) => backend.owner.report({ since })),
  "POST /api/report/read": route(z.object({ lastSeq: z.int().min(0), until: z.iso.datetime() }), ({ backend }, read) =>
    backend.owner.markLooked(read),
  ),
  "POST /api/report/push": route(z.object({ on: z.boolean() }), ({ backend }, { on }) =>
    backend.owner.setSetting("pushReportMinutes", on ? "15" : "0"),
  ),
  "POST /api/control": route(z.object({ agent: name.optional() }), async (asking, { agent }) => {
    await asking.backend.takeOver(asking.device.id, asking.device.name, agent);
    return control(asking);
  }),
  "POST /api/control/return": route(z.object({ note }), async (asking, given) => {
    await asDriver(asking).handBack(given.note);
    return control(asking);
  }),
  "POST /api/screen/input": route(screenInputSchema, (asking, input) => asDriver(asking).input(input)),
  "POST /api/screen/tab": route(watched, (asking, target) => {
    const { driving } = asking.backend;
    (driving ? asDriver(asking) : asking.backend).look({ ...target, ...(driving && { agent: driving.agent }) });
  }),
  "GET /api/screen/focus": (asking) => asDriver(asking).focus(),
  "POST /api/screen/freeze": route(watched, ({ backend }, shown) => backend.freeze(shown)),
  "POST /api/annotate": route(annotationSchema, ({ backend }, annotation) => backend.annotate(annotation)),
  "POST /api/pause": ({ backend }) => backend.owner.pause(),
  "POST /api/resume": route(z.object({ note, agent: name.optional() }), async ({ backend }, given) => ({
    resumed: await backend.owner.resume(given.note, given.agent),
  })),
  "POST /api/lift": route(z.object({ note, agent: name.optional() }), async ({ backend }, given) => ({
    resumed: await backend.owner.lift(given.note, given.agent),
  })),
  "POST /api/approvals": route(
    z.object({
      id: name,
      approve: z.boolean(),
      always: z.literal([true, false, "read"]).optional(),
      code: name.optional(),
    }),
    ({ backend }, { id, approve, always, code }) => backend.owner.answer(id, approve, always, code),
  ),
  "POST /api/answers": route(answerSchema, ({ backend }, answer) => backend.owner.rememberAnswer(answer)),
  "POST /api/answers/forget": route(z.object({ id: name }), ({ backend }, { id }) => backend.owner.forgetAnswer(id)),
  "POST /api/sites": route(
    z.object({ pattern: name, rule: z.enum([...RULES, "forget"]) }),
    ({ backend }, { pattern, rule }) => backend.owner.changeRule(pattern, rule),
  ),
  "POST /api/sites/default": route(z.object({ rule: z.enum(SITE_DEFAULTS) }), ({ backend }, { rule }) =>
    backend.owner.setDefault(rule),
  ),
  "POST /api/agents/revoke": route(z.object({ agent: name }), ({ backend }, { agent }) => backend.owner.revoke(agent)),
  "POST /api/agents/tools": route(
    z.object({ agent: name, tools: z.array(z.enum(TOOL_SETS)) }),
    ({ backend }, { agent, tools }) =>
      backend.owner.setTools(
        agent,
        TOOL_SETS.filter((set) => set === "core" || tools.includes(set)),
      ),
  ),
  "POST /api/agents/limits": route(
    z.object({
      agent: name,
      readOnly: z.boolean().optional(),
      sites: z.array(name).max(200).optional(),
      expires: z.iso.datetime().nullable().optional(),
      tools: z.partialRecord(z.enum(TOOL_SETS), z.boolean()).optional(),
    }),
    ({ backend }, { agent, ...limits }) => backend.owner.setLimits(agent, limits),
  ),
  // A login with a command is added at the desk only: a console on a phone must not be a way to run programs.
  "POST /api/logins": route(
    z.strictObject({ ...login, ...loginUse, password: z.string(), totp: z.string().optional() }),
    ({ backend }, given) => backend.owner.addLogin(given),
  ),
  "POST /api/logins/change": route(
    z.object({ ...login, ...loginUse, ...loginParts }),
    ({ backend }, { site, username, ...change }) => backend.owner.changeLogin(site, username, change),
  ),
  "POST /api/logins/remove": route(z.object(login), ({ backend }, { site, username }) =>
    backend.owner.removeLogin(site, username),
  ),
  "POST /api/phone": route(
    z.object({ url: name, token: z.string().optional(), details: z.boolean().optional() }),
    ({ backend }, phone) => backend.owner.addPhone(phone),
  ),
  "POST /api/phone/details": route(z.object({ on: z.boolean() }), ({ backend }, { on }) =>
    backend.owner.setPhoneDetails(on),
  ),
  "POST /api/phone/test": ({ backend }) => backend.owner.testPhone(),
  "POST /api/phone/remove": ({ backend }) => backend.owner.removePhone(),
  "POST /api/files/drop": route(z.object({ file: name }), ({ backend }, { file }) => backend.dropFile(file)),
  "POST /api/cursor": route(z.object({ on: z.boolean() }), ({ backend }, { on }) =>
    backend.owner.setSetting("cursor", String(on)),
  ),
  "POST /api/devices/sign-out": route(z.object({ id: name }), ({ backend, devices }, { id }) => {
    devices.signOut(id);
    if (backend.driving?.device === id) backend.driverGone();
    backend.record("a device was signed out");
  }),
};
