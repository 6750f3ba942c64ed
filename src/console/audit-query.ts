import { z } from "zod";

const text = z.string().max(300);
const seq = z.coerce.number().int().min(0);
const list = text.transform((names) => names.split(","));

/** An ISO 8601 time, or a day, which begins at the desktop's midnight. A query turns a `+` into a space. */
const time = text
  .regex(/^\d{4}-\d\d-\d\d/)
  .transform((typed) => new Date(typed.length === 10 ? `${typed}T00:00` : typed.replace(/(?<=T.*) /, "+")))
  .pipe(z.date())
  .transform((date) => date.toISOString());

/** What `GET /api/audit` takes. An empty value counts as none. */
export const auditQuery = z.preprocess(
  (query) => Object.fromEntries(Object.entries(Object(query)).filter(([, value]) => value !== "")),
  z
    .object({
      agent: text,
      site: text,
      words: text,
      by: z.literal("owner"),
      since: time,
      until: time,
      before: seq,
      after: seq,
      events: list,
      without: list,
    })
    .partial()
    .extend({ limit: seq.min(1).max(5000).default(300) }),
);
