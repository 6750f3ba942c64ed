import type { JSX } from "preact";
import type { RuleChange } from "../../protocol/owner.ts";
import { describeAnswer, describeLikeness, spelledOut } from "../../protocol/question-text.ts";
import type { RememberedAnswer } from "../../protocol/rules.ts";
import { post, toast } from "./api.ts";
import { Action, Choice, Form, options, Panel, type ViewProps } from "./controls.tsx";

const RULES = ["deny", "confirm", "read-only", "allow"];

async function changeRule(typed: string, rule: string): Promise<boolean> {
  const change = await post<RuleChange>("/api/sites", { pattern: typed, rule });
  if (!change) return false;
  const { pattern, replaced, meaning } = change;
  const said = meaning.map((sentence) => sentence.replace(/ To [^.]*: browser-bridge .*/, ""));
  const undoable = rule !== "forget" || replaced;
  toast.set({
    text: [rule === "forget" ? `${pattern} has no rule now.` : `${pattern}: ${rule}.`, ...said].join(" "),
    undo: undoable ? () => post("/api/sites", { pattern, rule: replaced ?? "forget" }) : undefined,
  });
  return true;
}

async function changeDefault(rule: string, before: string): Promise<void> {
  const save = (chosen: string) => post("/api/sites/default", { rule: chosen });
  if (await save(rule)) toast.set({ text: `Public sites without a rule: ${rule}.`, undo: () => save(before) });
}

async function forgetAnswer(id: string): Promise<void> {
  const answer = await post<RememberedAnswer>("/api/answers/forget", { id });
  if (!answer) return;
  const text = `Forgotten: always ${answer.answer} ${spelledOut(describeLikeness(answer))}`;
  toast.set({ text, undo: () => post("/api/answers", answer) });
}

function Answers({ state }: ViewProps): JSX.Element {
  return (
    <Panel state={state} title="Remembered answers" about="Forget one, and you are asked about such things again.">
      <ul class="rows">
        {state.sites.answers?.map(({ id, answer, ...like }) => (
          <li key={id}>
            <span class="grow">{spelledOut(describeAnswer({ ...like, answer }))}</span>
            <span class={`badge ${answer === "drop" ? "bad" : ""}`}>always {answer}</span>
            <Action
              label={`Forget ${describeLikeness({ ...like, by: undefined, details: undefined })}`}
              run={() => forgetAnswer(id)}
            >
              Forget
            </Action>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function Sites({ state }: ViewProps): JSX.Element {
  const { rules, untilRestart, answers, default: otherwise } = state.sites;
  return (
    <>
      <Panel
        state={state}
        title="Site rules"
        about="The most specific rule wins, and takes effect at once. Private addresses always need a rule."
      >
        <Form submit={({ pattern = "", rule = "" }) => changeRule(pattern, rule)}>
          <input required name="pattern" aria-label="Site" placeholder="example.com" autocapitalize="off" />
          <select name="rule" aria-label="Rule">
            {options(RULES)}
          </select>
          <button type="submit" class="primary">
            Add rule
          </button>
        </Form>
        <ul class="rows">
          {rules
            .toSorted((a, b) => a.pattern.localeCompare(b.pattern))
            .map(({ pattern, rule }) => (
              <li key={pattern}>
                <span class="grow">{pattern}</span>
                <Choice
                  label={`Rule for ${pattern}`}
                  value={rule}
                  choices={RULES}
                  save={(picked) => changeRule(pattern, picked)}
                />
                <Action label={`Forget ${pattern}`} run={() => changeRule(pattern, "forget")}>
                  Forget
                </Action>
              </li>
            ))}
          {untilRestart?.map((site) => (
            <li key={`once ${site}`}>
              <span class="grow">{site}</span>
              <span class="badge">allowed until restart</span>
              <Action
                label={`Withdraw ${site}`}
                run={() => changeRule(site, rules.find(({ pattern }) => pattern === site)?.rule ?? "forget")}
              >
                Withdraw
              </Action>
            </li>
          ))}
          <li>
            <span class="grow">Every other public site</span>
            <Choice
              label="Default rule"
              value={otherwise}
              choices={["deny", "ask", "allow"]}
              save={(rule) => changeDefault(rule, otherwise)}
            />
          </li>
        </ul>
      </Panel>
      {answers && <Answers state={state} />}
    </>
  );
}
