import { once } from "node:events";
import net from "node:net";
import { atEnd, sleep } from "./processes.ts";

/** A TCP relay on loopback that can be cut, frozen and slowed, as a link can. */
export async function startRelay(port, { host = "127.0.0.1" } = {}) {
  const sockets = new Set();
  let [sent, frozen, delay, budget, refusing] = ["", undefined, 0, Number.POSITIVE_INFINITY, false];
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  const stale = new WeakMap();
  /** Holds everything, also what a caller has since abandoned. Returns the function that delivers it. */
  const freeze = () => {
    const held = (frozen = []);
    const caught = [];
    const bypass = () => {
      frozen = undefined;
      for (const socket of sockets) if (!stale.has(socket) && caught.push(socket)) stale.set(socket, held);
    };
    const thaw = () => {
      if (frozen === held) frozen = undefined;
      for (const socket of caught) stale.delete(socket);
      for (const step of held.splice(0)) step();
    };
    /** `bypass` lets new connections work while those that are open stay frozen. */
    return Object.assign(thaw, { bypass });
  };
  const watchers = new Set();
  const server = net.createServer({ noDelay: true }, (near) => {
    if (refusing) return near.destroy();
    const far = net.connect({ host, port, noDelay: true });
    let due = Promise.resolve();
    const pass = (step) => {
      const held = stale.get(near) ?? frozen;
      if (held) return held.push(step);
      const wait = delay && sleep(delay);
      due = due.then(() => wait).then(step);
    };
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.on("error", () => {}).on("close", () => sockets.delete(from) && pass(() => to.end())));
      from.on("data", (chunk) => {
        if (from === near) sent = (sent + chunk.toString("latin1")).slice(-200_000);
        else budget -= chunk.length;
        for (const watcher of watchers) if (from === near && chunk.includes(watcher.words)) watcher.seen(watcher);
        if (budget >= 0) return pass(() => to.write(chunk));
        budget = Number.POSITIVE_INFINITY;
        cut();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => server.close() && cut());
  return {
    port: server.address().port,
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    sent: () => sent,
    /** Returns a function that tells how often these words have been sent from now on. */
    count(words) {
      let times = 0;
      watchers.add({ words, seen: () => times++ });
      return () => times;
    },
    cut,
    /** Cuts every connection once this many more bytes have come back. */
    cutAfter: (bytes) => (budget = bytes),
    refuse: (yes) => (refusing = yes),
    slow: (ms) => (delay = ms),
    freeze,
    /** Freezes as these words are sent, so that they are held too. Resolves to what `freeze` returns. */
    freezeAt: (words) =>
      new Promise((resolve) =>
        watchers.add({ words, seen: (watcher) => watchers.delete(watcher) && resolve(freeze()) }),
      ),
  };
}
