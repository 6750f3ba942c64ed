import type { JSX } from "preact";
import { messageOf } from "../../errors.ts";
import { size } from "../../text.ts";
import { post, toast } from "./api.ts";
import { Action, Confirmed, Panel, type ViewProps } from "./controls.tsx";
import { request } from "./session.ts";
import { ago } from "./time.tsx";

/** A plain link could not carry the credential. */
async function save(path: string, name: string): Promise<void> {
  try {
    const href = URL.createObjectURL(await (await request(path)).blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    toast.set({ text: messageOf(error), bad: true });
  }
}

export function Files({ state }: ViewProps): JSX.Element {
  return (
    <Panel
      state={state}
      title="Cached files"
      about="Downloads and pictures that agents can still import. One that exists nowhere else stays until it is saved or deleted."
    >
      {state.files.length > 0 && (
        <div class="actions">
          <Action class="primary" run={() => save("/api/files/all", "pikobot-files.zip")}>
            Save all
          </Action>
        </div>
      )}
      <ul class="rows">
        {state.files.toReversed().map((row) => (
          <li key={row.file}>
            <span class="grow">
              {row.name}
              <small>{[size(row.bytes), row.site, row.agent, ago(row.time)].filter(Boolean).join(" · ")}</small>
            </span>
            <Action label={`Save ${row.name}`} run={() => save(`/api/files/download?file=${row.file}`, row.name)}>
              Save
            </Action>
            <Confirmed
              verb="Delete"
              label={`Delete ${row.name}`}
              run={() => post("/api/files/drop", { file: row.file })}
            />
          </li>
        ))}
      </ul>
      {!state.files.length && <p class="empty">The cache is empty.</p>}
    </Panel>
  );
}
