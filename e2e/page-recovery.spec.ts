// The parts of the page around the chat: panels, terminals, and the chat's own scrolling.
import { realpathSync } from "node:fs";
import { append, begin, edit, finish, numbered, put, reply, turn } from "@rejoin/testing";
import { expect, test } from "./fixtures.ts";

const COUNTER = `
  import { render, useStored } from "@rejoin/plugin-sdk/react";
  function Counter() {
    const [count, setCount] = useStored("count", 0);
    return <button onClick={() => setCount(count + 1)}>{count}</button>;
  }
  render(<Counter />);`;

test("a terminal opened offline says so and then opens, takes the focus only when asked, and lets it go", async ({
  chat,
  page,
  server,
  isMobile,
}) => {
  await chat.open(await server.create({ agent: "demo", workspace: realpathSync(server.home) }));
  await expect(chat.button("Terminal")).toBeVisible();
  await chat.goOffline();
  await chat.button("Terminal").click();
  await expect(page.getByText("The terminal will open once it is back.")).toBeVisible();
  await chat.composer.focus();
  await chat.comeBack();
  const [rows, input] = [page.locator(".xterm-rows"), page.getByRole("textbox", { name: "Terminal input" })];
  await expect(rows).toContainText(/[$#]/);
  // On a phone it covers the composer, and only a tap gives it the focus.
  if (isMobile) return;
  await expect(chat.composer).toBeFocused();

  await page.reload();
  await expect(rows).toContainText(/[$#]/);
  await page.keyboard.type("A prompt");
  await expect(chat.composer).toHaveValue("A prompt");

  await chat.button("Terminal").click();
  await chat.button("Terminal").click();
  await expect(input).toBeFocused();
  await page.keyboard.press("Shift+Escape");
  await expect(chat.composer).toBeFocused();
});

test("a panel opened offline says so and then loads, and is marked while it is stale", async ({
  chat,
  page,
  server,
  network,
}) => {
  const id = await server.create();
  await server.write(id, ...numbered(30));
  await chat.open(id);
  await expect(chat.button("Panels")).toBeVisible();
  await chat.goOffline();
  network.failing = /\/panels\//;
  const panel = await chat.openPanel("Prompt history");
  const notice = page.getByRole("complementary", { name: "Prompt history" }).getByRole("status");
  await expect(notice).toContainText("will load once it is back");
  await chat.comeBack();
  await expect(panel.getByRole("listitem")).toHaveCount(20);
  await expect(notice).toHaveText("");

  network.failing = /bindings/;
  network.tamper = (frame) => (frame.type === "changes" ? { ...frame, from: 999 } : frame);
  await server.write(id, put("missed", "Missed"));
  await expect(notice).toContainText("Not up to date");
  await expect(notice).toBeInViewport();
  network.restore();
  await expect(panel.getByText("Missed")).toBeVisible();
  await expect(notice).toHaveText("");
});

test("useStored overwrites nothing that it failed to read, and keeps what is set offline through a reload", async ({
  chat,
  page,
  server,
  network,
}) => {
  const manifest = JSON.stringify({ id: "counter", title: "Counter", entry: "panel.jsx", capabilities: [] });
  const files = { "manifest.json": btoa(manifest), "panel.jsx": btoa(COUNTER) };
  await server.api("POST", "/plugins", await server.api("POST", "/plugin-builds", { files }));
  await server.api("PATCH", "/plugins/counter/storage", { key: "count", value: 41 });
  const saved = async () => (await server.api("GET", "/plugins/counter/storage")).values.count;
  await chat.open(await server.create());

  network.failing = /^GET .*storage/;
  const refused = page.waitForResponse(/storage/);
  const counter = (await chat.openPanel("Counter")).getByRole("button");
  await refused;
  await counter.click();
  network.restore();
  await expect(counter).toHaveText("41");
  expect(await saved()).toBe(41);

  await chat.goOffline();
  await Promise.all([page.waitForEvent("requestfailed", (request) => /storage/.test(request.url())), counter.click()]);
  await page.reload();
  await chat.comeBack();
  await expect.poll(saved).toBe(42);
  await expect(counter).toHaveText("42");
});

test("the chat follows a tall first chunk and each permission, and no receipt covers it", async ({ chat, server }) => {
  const id = await server.create();
  await server.write(id, ...numbered(30), turn("t", "running"));
  await chat.open(id);
  const expectAtEnd = async () => {
    await chat.settled();
    expect(await chat.transcript.evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight)).toBeLessThan(2);
  };
  await expectAtEnd();
  await server.write(id, begin("answer"), append("answer", "A line.\n\n".repeat(12)));
  await expect(chat.message("answer")).toBeAttached();
  await expectAtEnd();

  await server.write(id, finish("answer"));
  const asking = { title: "Run it", options: [{ id: "yes", label: "Allow", effect: "allow" }], state: "waiting" };
  for (const name of ["first", "second"]) {
    await server.write(id, reply(name, "Details\n".repeat(8), { kind: "permission", data: asking }));
    await expect(chat.message(name)).toBeAttached();
    await expectAtEnd();
    await server.write(id, edit(name, { data: { ...asking, state: "answered", chosenOptionId: "yes" } }));
  }

  await chat.goOffline();
  await server.write(id, reply("missed", "Missed"));
  await chat.comeBack();
  const receipt = await chat.receipt.locator("p").boundingBox();
  const transcript = await chat.transcript.boundingBox();
  expect(receipt.y).toBeGreaterThanOrEqual(transcript.y + transcript.height);
  await expectAtEnd();
});
