import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { untilPrinted } from "@rejoin/testing";
import { ChatPage } from "../chat-page.ts";
import { expect, watchfulTest } from "../fixtures.ts";
import { ExampleApp, ROOT } from "./example-app.ts";

const DOCS = readFileSync(join(ROOT, "docs/libraries.md"), "utf8");
const codeIn = (language) =>
  [...DOCS.matchAll(/```(\w+)\n(.*?)```/gs)].filter(([, its]) => its === language).map(([, , code]) => code);

function view(page) {
  const press = (name) => page.getByRole("button", { name }).click();
  return {
    press,
    status: page.getByRole("status"),
    shows: (...texts) => expect.poll(() => page.getByRole("article").allTextContents()).toEqual(texts),
    async send(text) {
      await page.getByLabel("Message").fill(text);
      await press("Send");
    },
  };
}

const test = watchfulTest.extend({
  app: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const app = new ExampleApp();
      try {
        await app.setUp();
        await use(app);
      } finally {
        await app.destroy();
      }
    },
    { scope: "worker", timeout: 600_000 },
  ],
  /** In mid-answer. */
  async chat({ app, page }, use) {
    await page.goto(app.url);
    const chat = view(page);
    await chat.send("Hello");
    const call = (await app.model.calls.take()).say("One");
    await chat.shows("Hello", "One");
    const openTab = async () => {
      const tab = await page.context().newPage();
      await tab.goto(page.url());
      return view(tab);
    };
    await use({ ...chat, call, openTab, wake: () => page.evaluate(() => window.dispatchEvent(new Event("online"))) });
  },
});

test("an answer outlasts a reload and shows in a second tab, and Stop then reaches the model", async ({
  app,
  page,
  chat,
}) => {
  const other = await chat.openTab();
  await page.reload();
  chat.call.say(" two");
  for (const tab of [chat, other]) {
    await tab.shows("Hello", "One two");
    await expect(tab.status).toHaveText("streaming");
  }
  await chat.press("Stop");
  await chat.call.closed;
  await expect(other.status).toHaveText("ready");

  await other.send("Go on");
  const next = await app.model.calls.take();
  expect(next.body.messages.map(({ content }) => content)).toEqual([
    expect.stringContaining("bakery"),
    "Hello",
    "One two",
    "Go on",
  ]);
  next.say("Three").finish();
  for (const tab of [chat, other]) await tab.shows("Hello", "One two", "Go on", "Three");
});

test("it outlasts a cut link, a silent one, and a sleep past the token's life", async ({ app, page, chat }) => {
  const { network, rejoin } = app;
  network.cut();
  chat.call.say(" two");
  network.restore();
  await chat.shows("Hello", "One two");

  network.stall();
  chat.call.say(" three");
  await chat.wake();
  await chat.shows("Hello", "One two three");

  const renewed = page.waitForResponse(/\/token$/);
  await new ChatPage(page, network).frozen(async () => {
    network.stall();
    await rejoin.advanceClock(3_600_000);
    chat.call.say(" four").finish();
  });
  await renewed;
  await chat.shows("Hello", "One two three four");
  await expect(chat.status).toHaveText("ready");
});

test("it outlasts a killed Rejoin, and the backend says that it is waiting", async ({ app, chat }) => {
  const warned = untilPrinted(app.backend, /kept in memory/);
  await app.rejoin.stop("SIGKILL");
  chat.call.say(" two");
  await warned;
  await app.rejoin.start();
  chat.call.say(" three").finish();
  await chat.wake();
  await chat.shows("Hello", "One two three");
  await expect(chat.status).toHaveText("ready");
});

test("a killed backend's answer is interrupted, keeps its text, and can be regenerated", async ({
  app,
  page,
  chat,
}) => {
  await app.killBackend();
  await expect(chat.status).toHaveText("The answer was interrupted.", { timeout: 45_000 });
  await app.startBackend();
  await page.reload();
  await expect(chat.status).toHaveText("The answer was interrupted.");
  await chat.shows("Hello", "One");

  const other = await chat.openTab();
  await chat.press("Regenerate");
  (await app.model.calls.take()).say("Afresh").finish();
  for (const tab of [chat, other]) {
    await tab.shows("Hello", "Afresh");
    await expect(tab.status).toHaveText("ready");
  }
});

test("an approval waits through a reload, is given in another tab, and its tool runs once", async ({
  app,
  page,
  chat,
}) => {
  chat.call.callTool("order", { loaves: 2 });
  await page.reload();
  const other = await chat.openTab();
  await chat.shows("Hello", 'Oneorder {"loaves":2}: approval-requested Approve');
  await other.press("Approve");
  (await app.model.calls.take()).say("Done").finish();
  for (const tab of [chat, other]) {
    await tab.shows("Hello", 'Oneorder {"loaves":2}: 2 ordered Done');
    await expect(tab.status).toHaveText("ready");
  }
  expect(app.model.calls.items).toEqual([]);
});

test("the docs' writer and reader run in Node, and every library's types hold outside the workspace", async ({
  app,
}) => {
  const [writer, reader] = codeIn("ts");
  const script = `
    import { nodePlatform } from "@rejoin/client/node";
    import type { Snapshot } from "@rejoin/client";
    import { useConversation } from "@rejoin/react";
    import type { useMessages } from "@rejoin/plugin-sdk/react";
    const url = "${app.rejoin.url}", token = "${app.token}";
    async function* generate(_: AbortSignal) { yield* ["Two ", "loaves"]; }
    const getToken = () => rejoin.createToken("order-1");
    const show = (snapshot?: Snapshot) => { console.log(snapshot?.messages.rows[0]?.text, typeof useConversation); client.stop(); };
    ${writer}
    ${reader.replace("getToken }", "getToken, platform: nodePlatform }")}
    // @ts-expect-error A message has no such field.
    export type Wrong = ReturnType<typeof useMessages>["messages"][number]["nonsense"];
    // @ts-expect-error Nor is that a role.
    export const wrong = () => turn.put({ id: "m", role: "boss" });`;
  writeFileSync(join(app.folder, "use.ts"), script);
  await app.run("npx", [
    "tsc",
    "--ignoreConfig",
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "--types",
    "node",
    "use.ts",
  ]);
  expect(await app.run("npx", ["tsx", "use.ts"])).toBe("Two loaves function\n");
});

test("the docs' diff is the real one: without it, the example is an app with no Rejoin", async ({ app }) => {
  writeFileSync(join(app.folder, "change.diff"), codeIn("diff")[0]);
  await app.run("git", ["apply", "--reverse", "change.diff"]);
  try {
    for (const file of ["server.ts", "page.tsx"])
      expect(readFileSync(join(app.folder, file), "utf8")).not.toMatch(/rejoin/i);
    await app.run("npx", ["tsc"]);
  } finally {
    await app.run("git", ["apply", "change.diff"]);
  }
});
