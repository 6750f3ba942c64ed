import { once } from "node:events";
import http from "node:http";
import { atEnd } from "./processes.ts";

/** The part of ntfy's API that the bridge uses. `npm run job:away` runs against the real server. */
export async function startNtfy() {
  const ntfy = { messages: [], status: 200, subscribers: new Map(), url: "" };
  const line = (message) => `${JSON.stringify(message)}\n`;
  const server = http.createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, ntfy.url);
    const [, topic] = pathname.split("/");
    if (ntfy.status !== 200) return response.writeHead(ntfy.status).end();
    if (request.method === "GET") {
      const own = ntfy.messages.filter((message) => message.topic === topic);
      const missed = own.slice(own.findIndex(({ id }) => id === searchParams.get("since")) + 1);
      ntfy.subscribers.set(
        response.once("close", () => ntfy.subscribers.delete(response)),
        topic,
      );
      return response.write([{ event: "open", time: ntfy.messages.length }, ...missed].map(line).join(""));
    }
    const body = String(Buffer.concat(await request.toArray()));
    const message = {
      id: `m${ntfy.messages.length}`,
      event: "message",
      time: ntfy.messages.length,
      ...(topic ? { topic, message: body } : JSON.parse(body)),
    };
    ntfy.messages.push(message);
    for (const [subscriber, wanted] of ntfy.subscribers) if (wanted === message.topic) subscriber.write(line(message));
    response.end(line(message));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => server.close().closeAllConnections());
  ntfy.url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(ntfy, { cut: () => [...ntfy.subscribers.keys()].map((response) => response.destroy()) });
}

/** What the app does when a button of a push is tapped. */
export function tap({ actions }, label, changed) {
  const { url, body } = actions.find((action) => action.label === label);
  return fetch(url, { method: "POST", body: changed ?? body });
}
