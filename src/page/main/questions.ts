import type { PageQuestion, Reply } from "../../protocol/page.ts";
import { current, later, notice } from "./shared.ts";

declare const channel: string;

/** A driver that has not answered by now has let go of the tab, which is then an ordinary one. */
const UNHEARD_MS = 3000;

const waiting = new Map<number, (reply: Reply) => void>();
let lastId = 0;

/** Resolves to whether the page may go on. */
export const askDriver = async (question: PageQuestion): Promise<boolean> => !current.attached || ask(question, true);

export const hearsDriver = (): Promise<boolean> => ask("there -", false);

function ask(question: PageQuestion, ifUnheard: boolean): Promise<boolean> {
  const id = ++lastId;
  let heard = false;
  return new Promise((resolve) => {
    const end = (yes: boolean) => waiting.delete(id) && resolve(yes);
    waiting.set(id, (reply) => (reply === "heard" ? (heard = true) : end(reply === "yes")));
    later(() => heard || end(ifUnheard), UNHEARD_MS);
    notice(`${question} ${id}`);
  });
}

Object.defineProperty(globalThis, Symbol.for(`${channel}:reply`), {
  value: (id: number, reply: Reply) => void waiting.get(id)?.(reply),
});
