import { expect, test } from "vitest";
import { consoleApi } from "./support/console.ts";
import { startNtfy, tap } from "./support/ntfy.ts";
import { allText, until } from "./support/processes.ts";
import { startSite } from "./support/site.ts";
import { dedicatedBridge } from "./support/world.ts";

test("questions are answered from the phone, once, and wait at the desk while its server is down", async () => {
  const [site, ntfy] = [await startSite(), await startNtfy()];
  const bridge = await dedicatedBridge(site.port);
  await bridge.serve();
  await bridge.pair();
  const [agent, api] = [await bridge.connect(), await consoleApi(bridge)];
  await api.send("/api/sites/default", { rule: "ask" });
  for (const wrong of ["mytopic", "ftp://a.invalid/x", `${ntfy.url}/a b`, "https://me:pw@a.invalid/x"])
    expect((await api.send("/api/phone", { url: wrong })).status).toBe(400);
  const added = await bridge.owner("phone", "add", ntfy.url);
  const [topic] = /pikobot-\w{32}/.exec(added.stdout);
  expect(added.stderr).toContain("\u001b[40m");
  await bridge.owner("phone", "test");

  const pushes = () => ntfy.messages.filter((message) => message.topic === topic);
  const pushAbout = (words) => until(() => pushes().findLast(({ message }) => message.includes(words)));
  const visit = (host) => agent.call("browser_navigate", { url: `${site.page("Hello", host)}?q=private` });
  const first = visit("one.invalid");
  const earlier = await pushAbout("one.invalid");
  expect(earlier.message).toBe("default wants to open one.invalid.");
  await tap(earlier, "Approve");
  expect((await first).page).toContain("Hello");

  // Answers arrive in order, so the last one shows that the others were read and did nothing.
  const second = visit("two.invalid");
  const push = await pushAbout("two.invalid");
  await tap(earlier, "Approve");
  await tap(push, "Approve", (await api.state()).approvals[0].id);
  await tap(push, "Approve", "A".repeat(43));
  ntfy.cut();
  await tap(push, "Deny");
  await tap(push, "Approve");
  expect((await second).isError).toBe(true);
  expect(site.hitsOn("two.invalid")).toEqual([]);

  // One is for the button that the bridge does not know, and one for the Approve after the Deny.
  await pushAbout("had wanted to");
  const late = () => pushes().filter(({ message }) => message.includes("Your tap did nothing"));
  await until(() => late().length >= 2);
  expect(
    late()
      .map(({ message }) => message.includes("two.invalid"))
      .sort(),
  ).toEqual([false, true]);

  await api.send("/api/phone/details", { on: true });
  ntfy.status = 503;
  const third = visit("three.invalid");
  await until(async () => (await api.state()).phone.problem);
  expect((await bridge.owner("status")).stdout).toMatch(/status 503. Questions wait at the desk/);
  expect((await api.state()).approvals).toHaveLength(1);
  ntfy.status = 200;
  const detailed = await pushAbout("three.invalid");
  expect(detailed.message).toContain("?q=private");
  await tap(detailed, "Approve");
  // That was about the words in the address. The site itself is a question of its own.
  await tap(await pushAbout("open three.invalid"), "Approve");
  expect((await third).page).toContain("Hello");
  expect((await api.state()).warnings.join()).not.toContain("ntfy");

  await api.send("/api/phone/details", { on: false });
  await agent.ok("mcp_handoff", { reason: "Private words" });
  expect((await pushAbout("take over")).message).toBe("default needs you to take over on three.invalid.");
  const answers = (await bridge.json("audit")).filter(({ outcome }) => outcome?.includes("phone"));
  expect(answers.map(({ outcome }) => outcome.split(" ")[0])).toEqual(["approved", "denied", "approved", "approved"]);
  expect(allText(bridge.home, /vault\.json|profile/) + JSON.stringify(await api.state())).not.toContain(topic);

  // An iPhone has only the newest push's buttons, so an older question that is still open is pushed again.
  await api.send("/api/resume", {});
  await bridge.pair(["--name", "night"], { entry: "night" });
  const older = visit("four.invalid");
  await pushAbout("four.invalid");
  const newer = (await bridge.connect("night")).call("browser_navigate", { url: site.page("Hello", "five.invalid") });
  await tap(await pushAbout("five.invalid"), "Deny");
  await until(() => pushes().at(-1).message.includes("four.invalid"));
  await tap(pushes().at(-1), "Approve");
  await tap(await pushAbout("open four.invalid"), "Approve");
  expect([(await older).isError, (await newer).isError]).toEqual([false, true]);
  expect(added.stderr).toContain("upstream-base-url");

  await bridge.owner("phone", "remove");
  await until(() => !ntfy.subscribers.size);
});
