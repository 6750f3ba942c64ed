import type { Approval } from "../../../protocol/owner.ts";
import { remarksOn, spelledOut, wishOf } from "../../../protocol/question-text.ts";
import { oneLine } from "../../../text.ts";
import type { Notice } from "../notifier.ts";
import type { Push } from "./ntfy.ts";

function detailsOf(approval: Approval): string[] {
  const fields = "fields" in approval ? approval.fields : [];
  const more = approval.kind === "request" ? approval.moreFields.length : 0;
  return [
    ...("url" in approval ? [spelledOut(approval.url)] : []),
    ...fields.map(([name, value]) => `${spelledOut(name)}: ${spelledOut(value)}`),
    ...(more ? [`The console shows ${more} more field(s).`] : []),
    ...remarksOn(approval).map((remark) => oneLine(remark)),
  ];
}

/** A form in doubt is approved only where its heading, fields and button are shown. */
export const needsSight = (approval: Approval, details: boolean): boolean =>
  approval.kind === "login" && "fields" in approval && !details;

export function lateTapPush(approval?: Approval): Push {
  const about = approval ? ` ${approval.agent} had wanted to ${wishOf(approval)}.` : "";
  const message = `Your tap did nothing, because that question had already been answered or had ended.${about}`;
  return { title: "too late", message };
}

/** Without `details`, it holds only the agent, the site and the kind of request. */
export function pushFor({ event, agent, site, reason, tab, approval }: Notice, details: boolean): Push {
  const where = site ? ` on ${site}` : "";
  const lines = approval
    ? [
        `${agent} wants to ${wishOf(approval)}.`,
        approval.kind === "code" ? "Type it in the console or at the desk, not here." : "",
        needsSight(approval, details) ? "The form may be no sign-in, so look at it in the console or at the desk." : "",
        ...(approval.kind === "login" && !details && !("fields" in approval) ? (approval.concerns ?? []) : []),
        ...(details ? detailsOf(approval) : []),
      ]
    : [
        event === "handoff" ? `${agent} needs you to take over${where}.` : `There is a warning about ${agent}${where}.`,
        ...(details ? [oneLine(reason, 500), oneLine(tab ?? "", 150)] : []),
      ];
  return { title: `${agent} needs you`, message: lines.filter(Boolean).join("\n") };
}
