import { realpathSync } from "node:fs";
import { MockAgent, TestServer } from "@rejoin/testing";
import { untilStored } from "./browser-storage.ts";
import { browserTest, expect } from "./fixtures.ts";

const test = browserTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  async server({}, use) {
    const server = await TestServer.start();
    await use(server);
    await server.destroy();
  },
});

test("Home follows a turn from working to asking to finished, counts what needs you, and opens offline @phone", async ({
  chat,
  page,
  server,
}) => {
  await page.addInitScript(() =>
    Object.assign(navigator, { setAppBadge: async (count) => Object.assign(window, { badge: count }) }),
  );
  const section = (name) => page.getByRole("region", { name });
  await chat.goto("/");
  await expect(chat.button("Try the scripted demo")).toBeVisible();

  const agent = await MockAgent.start();
  await server.api("PUT", "/coding-agents/mock", { label: "Mock", command: agent.command });
  const id = await server.create({ title: "Mend the build", agent: "mock", workspace: realpathSync(server.home) });
  await server.api("POST", `/conversations/${id}/prompts`, { id: "p", text: "Go" });
  const prompt = await agent.prompts.take();
  const tests = { toolCallId: "c", title: "Tests", kind: "execute", rawInput: { command: "npm test" } };
  prompt.update({ sessionUpdate: "tool_call", ...tests });
  await expect(section("Working")).toContainText(/Mend the build.*Mock.*just now.*npm test.*for \d+ s/);
  await expect(chat.button("Try the scripted demo")).toBeHidden();

  const outcome = prompt.ask(tests);
  await expect(section("Needs you")).toContainText("npm test");
  await expect(section("Working")).toBeHidden();
  await expect(page).toHaveTitle("(1) Home · Rejoin");
  expect(await page.evaluate("badge")).toBe(1);
  await chat.button("Allow").click();
  expect(await outcome).toEqual({ outcome: "selected", optionId: "yes" });
  await expect(page).toHaveTitle("Home · Rejoin");
  expect(await page.evaluate("badge")).toBe(0);

  const pushed = prompt.ask({ toolCallId: "push", title: "git push" });
  await page.route("**/permissions/**", async (route) => {
    await route.fetch({ postData: { optionId: "yes" } });
    await route.continue();
  });
  await chat.button("Reject").click();
  await pushed;
  await expect(section("Needs you")).toBeHidden();
  await expect(page.getByText("Your “Reject” for “git push” was not used.")).toBeVisible();

  prompt.say("The build is **green**.").finish();
  await expect(section("Finished since you looked")).toContainText("The build is green.");
  await untilStored(page, "The build is");
  await chat.goOffline();
  await page.reload();
  await expect(section("Finished since you looked")).toContainText("The build is green.");
  await chat.comeBack();

  await section("Finished since you looked").getByRole("link").click();
  await chat.button("Conversation options").click();
  await chat.button("Pin to the top").click();
  await expect.poll(async () => (await server.api("GET", "/conversations?state=news")).conversations).toEqual([]);
  await page.goBack();
  await expect(section("Pinned")).toContainText("Mend the build");
  await expect((await chat.list()).getByRole("listitem")).toHaveText([/^PinnedMend the build/]);
  agent.close();
});
