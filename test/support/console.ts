import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import { chromium } from "playwright-core";
import { browserWrapper } from "./chrome.ts";
import { atEnd, must, run, temporary } from "./processes.ts";

/** A client of the console's HTTP API. */
export async function consoleApi(bridge, ...flags) {
  const { url, token } = JSON.parse((await bridge.owner("console", "--api-token", ...flags)).stdout);
  const headers = { authorization: `Bearer ${token}` };
  const send = (path, body) =>
    fetch(url + path, { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) });
  /** Opens the picture. `frames` holds the time at which each JPEG part began. */
  const watch = () => {
    const viewer = { frames: [], text: "" };
    const request = http.get(`${url}/api/screen`, { headers, agent: false }, (response) =>
      response
        .on("error", () => {})
        .on("data", (chunk) => {
          viewer.text = chunk.toString("latin1");
          for (const [, width] of viewer.text.matchAll(/X-Viewport: (\d+)/g)) viewer.width = Number(width);
          for (const _ of viewer.text.matchAll(/Content-Type: image\/jpeg/g)) viewer.frames.push(performance.now());
        }),
    );
    return Object.assign(viewer, { leave: () => request.on("error", () => {}).destroy() });
  };
  return { url, headers, send, watch, state: async () => (await send("/api/state")).json() };
}

/** A reverse proxy with TLS on loopback, such as an owner puts in front of the console. */
export async function startProxy(target) {
  const directory = temporary();
  await must(
    run("openssl", [
      "req",
      "-x509",
      "-newkey",
      "ec",
      "-pkeyopt",
      "ec_paramgen_curve:P-256",
      "-nodes",
      "-subj",
      "/CN=desk.localhost",
      "-keyout",
      `${directory}/key`,
      "-out",
      `${directory}/cert`,
    ]),
  );
  const proxy = https.createServer(
    { key: fs.readFileSync(`${directory}/key`), cert: fs.readFileSync(`${directory}/cert`) },
    (request, response) => {
      const onward = http.request(
        target + request.url,
        { method: request.method, headers: request.headers, agent: false },
        (answer) => answer.on("error", () => {}).pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      request.pipe(onward.on("error", () => response.destroy()));
      response.on("close", () => onward.destroy());
    },
  );
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  atEnd(() => proxy.close().closeAllConnections());
  return `https://desk.localhost:${proxy.address().port}`;
}

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** Runs in the console's page. Tells whether the next press is on a control that the tap guard holds just then. */
function watchPress() {
  const isHeld = (element) => Boolean(element?.closest("[aria-disabled=true]"));
  let [pressed, held] = [undefined, false];
  const refused = new Promise((resolve) => {
    addEventListener("pointerdown", ({ target }) => (held = isHeld((pressed = target))), true);
    addEventListener("click", () => resolve(held || isHeld(pressed)), true);
  });
  // A press on anything but a control need not end in a click.
  return { outcome: () => pressed?.closest("button:enabled") && refused };
}

/**
 * The console takes no tap on a control that has just moved, and news from the bridge can move one after Playwright
 * has found it still. An owner sees it dim and taps again, and so does each plain `tap` and `click`.
 */
function pressLikeOwner(locator) {
  const methods = Object.getPrototypeOf(locator);
  for (const name of ["tap", "click"]) {
    const press = (methods[`${name}Once`] ??= methods[name]);
    methods[name] = async function (options) {
      if (options) return press.call(this, options);
      for (let refused = true; refused; ) {
        const watch = await this.page().evaluateHandle(watchPress);
        await press.call(this);
        // A press that has left the page was taken.
        refused = await watch.evaluate(({ outcome }) => outcome()).catch(() => false);
      }
    };
  }
}

/** The browser in which the owner has the console open. Returns the way to open a page in a fresh device. */
export async function startViewer() {
  const browser = await chromium.launch({ executablePath: browserWrapper(9) });
  atEnd(() => browser.close());
  return async (url, device = { viewport: { width: 1280, height: 860 } }) => {
    const page = await browser.newPage({ ignoreHTTPSErrors: true, ...device });
    page.setDefaultTimeout(40_000);
    pressLikeOwner(page.locator("body"));
    await page.goto(url.trim());
    return page;
  };
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const at = (x, y) => `style="position:absolute;left:${x}px;top:${y}px;width:300px;height:60px"`;

/** A point of the agent's tab, in the console's picture of it. */
export async function inPicture(page, x, y) {
  await page.locator("canvas").waitFor();
  const scale =
    (await page.locator("canvas").boundingBox()).width / (await page.locator("canvas").evaluate(({ width }) => width));
  return { position: { x: x * scale, y: y * scale } };
}
