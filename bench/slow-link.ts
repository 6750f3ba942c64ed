import { once } from "node:events";
import http from "node:http";
import { pipeline } from "node:stream";
import { atEnd, sleep } from "../test/support/processes.ts";

const LATENCY_MS = 120;
const SEARCH = /^(q|s|query|search|term|_q|keyword)$/;

/**
 * A proxy that makes a loopback app answer as a real site does: every request is late, and a write or a search takes
 * 2 to 4 s more. Returns the flags that send a Chromium through it. WebSockets go past it, as the extensions use them.
 */
export async function startSlowLink() {
  let slowOnes = 0;
  const proxy = http.createServer(async (request, response) => {
    const url = URL.parse(request.url);
    if (url?.hostname !== "127.0.0.1") return void response.writeHead(502).end();
    const slow = request.method !== "GET" || [...url.searchParams.keys()].some((key) => SEARCH.test(key));
    await sleep(LATENCY_MS + (slow ? 2000 + (slowOnes++ % 3) * 1000 : 0));
    const onward = http.request(url, { method: request.method, headers: request.headers }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode, answer.rawHeaders), () => {}),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  atEnd(() => proxy.close().closeAllConnections());
  return [`--proxy-server=127.0.0.1:${proxy.address().port}`, "--proxy-bypass-list=<-loopback>;ws://*"];
}
