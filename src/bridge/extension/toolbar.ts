import { ownPause } from "../../policy/pause.ts";
import type { Toolbar, ToolbarCommands } from "../../protocol/extension.ts";
import type { Approval } from "../../protocol/owner.ts";
import { remarksOn, wishOf } from "../../protocol/question-text.ts";
import type { DriverSupervisor } from "../driver/supervisor.ts";
import type { OwnerCommands } from "../owner/commands.ts";
import type { Store } from "../state/store.ts";

function questionOf(approval: Approval): Toolbar["questions"][number] {
  return {
    id: approval.id,
    title: `${approval.agent} wants to ${wishOf(approval)}`,
    url: "url" in approval ? approval.url : undefined,
    remarks: remarksOn(approval),
    fields: "fields" in approval ? approval.fields : [],
    moreFields: "moreFields" in approval ? approval.moreFields : [],
    needsCode: approval.kind === "code",
  };
}

/** What the extension's toolbar button shows of the bridge. */
export function toolbarOf(store: Store, approvals: Approval[]): Toolbar {
  const { pauses } = store;
  return {
    profile: store.config.name,
    paused: pauses.everyone !== undefined,
    agents: store.activeGrants().map(({ name }) => ({ name, waitsFor: ownPause(pauses, name)?.reason })),
    questions: approvals.map(questionOf),
  };
}

/** The button can do no more than these few of the owner's commands. */
export function toolbarCommands(parts: () => { owner: OwnerCommands; supervisor: DriverSupervisor }): ToolbarCommands {
  return {
    pause: () => parts().owner.pause(),
    resume: async (agent) => void (await parts().owner.lift(undefined, agent)),
    answer: (id, approved) => parts().owner.answer(id, approved),
    wake: () => parts().supervisor.start(),
  };
}
