import { once } from "node:events";
import http from "node:http";
import { WebSocketServer } from "ws";
import { atEnd, sleep } from "./processes.ts";

/** `BRIDGE_SLOW` makes every test site answer as one behind a slow link does. */
const SLOW = Boolean(process.env.BRIDGE_SLOW);
const delayOf = ({ method, query }) => (method !== "GET" || query.size ? 2000 : 120);

/**
 * One loopback server for every test site. Chromium is told to reach any name under .invalid at its port, as it would
 * reach a public site through a proxy, and no such name is ever looked up.
 */
export async function startSite() {
  const routes = new Map();
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const { hostname, pathname, searchParams } = new URL(request.url, `http://${request.headers.host}`);
    const chunks = await request.toArray().catch(() => []);
    const seen = {
      host: hostname,
      path: pathname,
      query: searchParams,
      method: request.method,
      headers: request.headers,
      body: Buffer.concat(chunks),
    };
    if (pathname !== "/favicon.ico") requests.push(seen);
    if (SLOW) await sleep(delayOf(seen));
    const route = routes.get(pathname) ?? "<title>Elsewhere</title>Elsewhere";
    const answer = typeof route === "function" ? await route(response, seen) : route;
    if (typeof answer === "string")
      response.setHeader("content-type", "text/html; charset=utf-8").end(`<!doctype html>${answer}`);
  });
  // A socket's messages are recorded, and echoed: "wait 500" after that many milliseconds.
  const sockets = new WebSocketServer({ server });
  sockets.on("connection", (socket, { headers, url: path }) => {
    const host = headers.host.split(":")[0];
    requests.push({ host, path, method: "UPGRADE" });
    socket.on("error", () => {});
    socket.on("message", (body, binary) => {
      requests.push({ host, path, method: "MESSAGE", body });
      const wait = /^wait (\d+)$/.exec(body.subarray(0, 20))?.[1];
      if (wait) setTimeout(() => socket.send(body, { binary }), wait).unref();
      else socket.send(body, { binary });
    });
    atEnd(() => socket.terminate());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => server.close().closeAllConnections());
  let pages = 0;
  return {
    port: server.address().port,
    requests,
    /** A route is HTML, or a function that answers or returns HTML. Returns the path. */
    route: (path, route) => routes.set(path, route) && path,
    /** Serves HTML at a new address. */
    page(route, host = "shop.invalid") {
      routes.set(`/page-${++pages}`, route);
      return `http://${host}/page-${pages}`;
    },
    hits: (path) => requests.filter((request) => request.path === path),
    hitsOn: (host) => requests.filter((request) => request.host === host),
  };
}

export const attachment =
  (body, name = "report.csv", headers = {}) =>
  (response) =>
    void response
      .writeHead(200, {
        "content-type": "text/csv",
        "content-disposition": `attachment; filename="${name}"`,
        ...headers,
      })
      .end(body);
