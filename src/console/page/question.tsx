import type { JSX } from "preact";
import type { Approval } from "../../protocol/owner.ts";
import { coverageOf, remarksOn, spelledOut, wishOf } from "../../protocol/question-text.ts";
import type { Fields } from "../../protocol/questions.ts";
import { post } from "./api.ts";
import { Form, useOnce } from "./controls.tsx";
import { Deadline } from "./time.tsx";

/** On a narrow screen a card is all that is seen, so it says itself whose accounts are at stake. */
export const ProfileBadge = ({ name }: { name?: string }): JSX.Element | null =>
  name ? <span class="badge profile">{name}</span> : null;

const FieldList = ({ fields }: { fields: Fields }): JSX.Element => (
  <dl class="fields">
    {fields.flatMap(([name, value], index) => [
      <dt key={`n${index}`}>{spelledOut(name)}</dt>,
      <dd key={`v${index}`}>{spelledOut(value)}</dd>,
    ])}
  </dl>
);

function Answers({ approval }: { approval: Approval }): JSX.Element {
  const { id, kind } = approval;
  const [covers, readOnly] = [coverageOf(approval), approval.kind === "request" && approval.readOnly];
  const [busy, once] = useOnce();
  const button = (words: string, approve: boolean, always: boolean | "read" = false) => (
    <button
      type="button"
      class={approve && !always ? "primary" : ""}
      aria-busy={busy}
      onClick={() => once(() => post("/api/approvals", { id, approve, always }))}
    >
      {words}
    </button>
  );
  if (kind === "code")
    return (
      <Form submit={({ code }) => post("/api/approvals", { id, approve: true, code })}>
        <input required name="code" aria-label="Code" placeholder="Code" autocomplete="one-time-code" />
        <button type="submit" class="primary">
          Send code
        </button>
        {button("Deny", false)}
      </Form>
    );
  return (
    <div class="actions">
      {button(kind === "site" ? "Allow until restart" : "Approve", true)}
      {button("Deny", false)}
      {(kind === "site" || (covers && !readOnly)) && button("Always allow", true, true)}
      {"like" in approval && approval.like.persisted && button("It only reads", true, "read")}
      {covers && button("Always drop", false, true)}
    </div>
  );
}

export function Question({
  approval,
  locked,
  profile,
}: {
  approval: Approval;
  locked: boolean;
  profile?: string;
}): JSX.Element {
  const more = approval.kind === "request" ? approval.moreFields : [];
  return (
    <section class="card ask">
      <div class="heading">
        <h2 class="grow">
          <ProfileBadge name={profile} />
          {approval.agent} wants to {wishOf(approval)}
        </h2>
        <Deadline expires={approval.expires} />
      </div>
      {"url" in approval && approval.url && (
        <p class="address">
          {"method" in approval && <b>{approval.method} </b>}
          {spelledOut(approval.url)}
        </p>
      )}
      {"fields" in approval && approval.fields.length > 0 && <FieldList fields={approval.fields} />}
      {more.length > 0 && (
        <details>
          <summary>{more.length === 1 ? "One more field" : `${more.length} more fields`}</summary>
          <FieldList fields={more} />
        </details>
      )}
      {remarksOn(approval).map((remark) => (
        <p class="quiet" key={remark}>
          {spelledOut(remark)}
        </p>
      ))}
      <fieldset disabled={locked}>
        <Answers approval={approval} />
      </fieldset>
      {coverageOf(approval) && <small>“Always” answers for {spelledOut(coverageOf(approval))}</small>}
    </section>
  );
}
