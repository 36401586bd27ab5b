// The other packed libraries, and the code in their docs, in a copy of the example app.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { put } from "@rejoin/testing";
import { ChatPage } from "../chat-page.ts";
import { expect } from "../fixtures.ts";
import { installPanel } from "../panels.ts";
import { codeWith, DOCS_CODE, ROOT } from "./example-app.ts";
import { test, view } from "./example-fixtures.ts";

const tsc = (app, ...args) =>
  app.run("npx", ["tsc", "--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext", "--types", "node", ...args]);

test("the docs' React component renders on a server, follows an answer, and gets a new token after a sleep", async ({
  app,
  page,
  chat,
}) => {
  const served = await page.goto(`${app.url}/order/${chat.id}`);
  expect([served.status(), await served.text()]).toEqual([200, expect.stringContaining('role="status"')]);
  chat.call.say(" two");
  await chat.shows("Hello", "One two");

  const renewed = page.waitForResponse(/\/token$/);
  await new ChatPage(page, app.network).frozen(async () => {
    app.network.stall();
    await app.rejoin.advanceClock(3_600_000);
    chat.call.say(" three").finish();
  });
  await renewed;
  await chat.shows("Hello", "One two three");
  await expect(chat.status).toHaveText("live");
});

test("a panel that is typed and bundled with @rejoin/plugin-sdk's tarball runs in Rejoin", async ({ app, page }) => {
  const { rejoin } = app;
  await tsc(app, "--jsx", "react-jsx", "panel/panel.tsx");
  await installPanel(rejoin, "Packed", await app.run("npx", ["esbuild", "--bundle", "--minify", "panel/panel.tsx"]));
  const id = await rejoin.create();
  await rejoin.write(id, put("m1", "First"));
  const code = new URL((await rejoin.api("POST", "/sign-in-links")).url).hash.slice(1);
  await page.request.post(`${app.network.url}/api/v1/session`, { data: { code } });
  const chat = new ChatPage(page, app.network);
  await chat.open(id);
  const panel = await chat.openPanel("Packed");
  await expect(panel.getByRole("status")).toHaveText("1m 5s");
  await rejoin.write(id, put("m2", "Second"));
  await expect(panel.getByRole("article")).toHaveText(["First", "Second"]);
});

test("the docs' writer and reader run in Node, and the libraries' types hold", async ({ app }) => {
  const script = `
    import { nodePlatform } from "@rejoin/client/node";
    import type { Snapshot } from "@rejoin/client";
    import type { useMessages } from "@rejoin/plugin-sdk/react";
    const url = "${app.rejoin.url}", token = "${app.token}";
    async function* generate(_: AbortSignal) { yield* ["Two ", "loaves"]; }
    const getToken = () => rejoin.createToken("order-1");
    const show = (snapshot?: Snapshot) => { console.log(snapshot?.messages.rows[0]?.text); client.stop(); };
    ${codeWith("startTurn")}
    ${codeWith("new RejoinClient").replace("getToken }", "getToken, platform: nodePlatform }")}
    // @ts-expect-error A message has no such field.
    export type Wrong = ReturnType<typeof useMessages>["messages"][number]["nonsense"];
    // @ts-expect-error Nor is that a role.
    export const wrong = () => turn.put({ id: "m", role: "boss" });`;
  writeFileSync(join(app.folder, "use.ts"), script);
  await tsc(app, "use.ts");
  expect(await app.run("npx", ["tsx", "use.ts"])).toBe("Two loaves\n");
});

test("the docs' import can be run twice, and its chat is then listed and carried on", async ({ app, page }) => {
  const script = `import { rejoin } from "./lib/rejoin.ts";\n${codeWith("importChat")}`;
  writeFileSync(join(app.folder, "import.ts"), script);
  const env = { REJOIN_URL: app.rejoin.url, REJOIN_TOKEN: app.token };
  for (const _ of [1, 2]) await app.run("npx", ["tsx", "import.ts"], { env });
  await app.startBackend();
  const chat = view(page);
  await chat.signIn(app, "user-7");
  await chat.chats.click();
  await chat.shows("Do you have rye?", "On Fridays.");
  await chat.send("Two, then");
  const call = await app.model.calls.take();
  call.finish();
  expect(call.body.messages.slice(1).map(({ content }) => content)).toEqual([
    "Do you have rye?",
    "On Fridays.",
    "Two, then",
  ]);
});

test("each line that the docs quote from the example is there", () => {
  const quotes = DOCS_CODE.map((code) => /^\/\/ ((?:app|lib)\/\S+)\n(.*)/s.exec(code)).filter(Boolean);
  expect(quotes.length).toBeGreaterThan(3);
  for (const [, file, code] of quotes) {
    const source = readFileSync(join(ROOT, "examples/ai-chat", file), "utf8");
    for (const line of code.split("\n")) expect(source, file).toContain(line.trim());
  }
});
