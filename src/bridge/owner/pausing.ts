import { ownPause, type Pause, type Pauses, pauseOf } from "../../policy/pause.ts";
import { oneLine } from "../../text.ts";
import type { Store } from "../state/store.ts";

type Note = Pauses["notes"][string];

const UNREAD_CHARACTERS = 20_000;

function newPause(by: Pause["by"], reason: string): Pause {
  return { by, reason: oneLine(reason, 500).replace(/\.$/, ""), since: new Date().toISOString() };
}

const actor = (from: Pause["by"]) => (from === "desktop" ? "owner" : undefined);

function without<T>(all: Record<string, T>, agent: string): Record<string, T> {
  return Object.fromEntries(Object.entries(all).filter(([name]) => name !== agent));
}

export function pauseEveryone(store: Store, reason: string): void {
  if (store.pauses.everyone) return;
  store.savePauses(
    { ...store.pauses, everyone: newPause("desktop", reason) },
    { restricts: true, line: { event: "pause", by: "owner", detail: reason } },
  );
}

/** Returns false where the agent had a pause of its own already, in which case that stands as it is. */
export function pauseAgent(store: Store, agent: string, by: Pause["by"], reason: string, handoff = false): boolean {
  if (ownPause(store.pauses, agent)) return false;
  store.savePauses(
    {
      ...store.pauses,
      agents: { ...store.pauses.agents, [agent]: { ...newPause(by, reason), ...(handoff && { handoff }) } },
    },
    { restricts: true, line: { event: "pause", by: actor(by), agent, detail: reason } },
  );
  return true;
}

/** An unread note stays. The server's words are never joined to the owner's, nor do they displace them. */
function withUnread(unread: Note | undefined, note: Note): Note {
  if (!unread?.text) return note;
  if (!note.text) return unread;
  if (unread.from !== note.from) return note.from === "desktop" ? note : unread;
  return { from: note.from, text: `${unread.text}\n${note.text}`.slice(-UNREAD_CHARACTERS) };
}

/** Replaces the pauses with `left`, and leaves the note for each agent in `told`. */
function lift(store: Store, left: Omit<Pauses, "notes">, told: string[], { from, text }: Note, agent?: string): void {
  const notes = { ...store.pauses.notes };
  const note = { from, text: oneLine(text, 2000) };
  for (const name of told) notes[name] = withUnread(notes[name], note);
  const detail = `from the ${from}${note.text && `: ${note.text}`}`;
  store.savePauses({ ...left, notes }, { line: { event: "resume", by: actor(from), agent, detail } });
}

const agentsOf = (store: Store): string[] => store.vault.grants.map(({ name }) => name);

/** Lifts every pause, or whatever holds one agent. Returns whether there was one. */
export function resume(store: Store, from: Pause["by"], text = "", agent?: string): boolean {
  const { everyone, agents } = store.pauses;
  const paused = agentsOf(store).flatMap((name): Array<[string, Pause]> => {
    const pause = agents[name] ?? everyone;
    return pause ? [[name, pause]] : [];
  });
  const lifted = paused.map(([name]) => name).filter((name) => name === (agent ?? name));
  if (!lifted.length && (agent !== undefined || !everyone)) return false;
  const left = Object.fromEntries(paused.filter(([name]) => !lifted.includes(name)));
  lift(store, { agents: left }, lifted, { from, text }, agent);
  return true;
}

/** Lifts the pause of everyone. Handoffs and a drive go on. */
export function releaseBrake(store: Store, text = ""): boolean {
  const { everyone, agents } = store.pauses;
  if (everyone) lift(store, { agents }, agentsOf(store), { from: "desktop", text });
  return everyone !== undefined;
}

/** Ends an agent's handoff or drive. A pause of everyone goes on. */
export function handBack(store: Store, agent: string, text = ""): boolean {
  const { everyone, agents } = store.pauses;
  if (!ownPause(store.pauses, agent)) return false;
  lift(store, { everyone, agents: without(agents, agent) }, [agent], { from: "desktop", text }, agent);
  return true;
}

/** For an agent that has lost its grant. */
export function forgetPause(store: Store, agent: string): void {
  const { everyone, agents, notes } = store.pauses;
  store.savePauses({ everyone, agents: without(agents, agent), notes: without(notes, agent) }, { restricts: true });
}

/** What was said on resuming, once. */
export function takeNote(store: Store, agent: string): Note | undefined {
  const { [agent]: note, ...notes } = store.pauses.notes;
  if (!note || pauseOf(store.pauses, agent)) return undefined;
  store.savePauses({ ...store.pauses, notes }, { restricts: true });
  return note;
}
