import { makePng, put, reply } from "@rejoin/testing";
import { expect, test } from "./fixtures.ts";

test("long output and images are fetched when shown, and are then on the device @phone", async ({
  chat,
  page,
  server,
  network,
}) => {
  const id = await server.create();
  const tool = (name) =>
    reply(name, "", { kind: "tool", data: { name, state: "completed", output: `${name} ${"x".repeat(3000)}` } });
  const data = { mediaType: "image/png", base64: makePng(300, 600).toString("base64") };
  await server.write(
    id,
    tool("Opened"),
    reply("words", "Next"),
    tool("Unopened"),
    reply("image", "Noise", { kind: "image", data }),
  );
  await chat.open(id);
  const picture = page.getByRole("img", { name: "Noise", exact: true });
  await expect(picture).toHaveJSProperty("height", 256);
  expect(network.replies.join()).not.toContain("xxx");
  await chat.button("Opened").click();
  await expect(chat.transcript).toContainText("Opened xxx");

  await expect.poll(() => countStored(page)).toEqual([1, 2]);
  await chat.goOffline();
  await page.reload();
  await expect(picture).toHaveJSProperty("height", 256);
  for (const name of ["Opened", "Unopened"]) await chat.button(name).click();
  await expect(chat.transcript).toContainText(/Opened xxx.*not on this device/);
  await server.write(id, put("new", "Meanwhile"));
  network.requests.length = 0;
  await chat.comeBack();
  await expect(chat.transcript).toContainText(/Unopened xxx.*Meanwhile/);
  // A wake can replace a socket that has only just opened, and each new one asks again for what has not come.
  expect([...new Set(network.requests)].filter((line) => /\/(messages|turns|pictures)/.test(line))).toEqual([
    expect.stringContaining("around=Unopened"),
  ]);
});

test("where websockets are blocked, the chat, the list and a panel go on, and a terminal says why it cannot", async ({
  chat,
  page,
  server,
  network,
  model,
}) => {
  network.blocksSockets = true;
  await chat.open(await server.create({ agent: "model", workspace: server.home }));
  await chat.send("Through the proxy");
  (await model.calls.take()).say("All the way").finish();
  await expect(chat.transcript).toContainText("All the way");
  await expect(await chat.list()).toContainText("Through the proxy");
  await page.keyboard.press("Escape");
  await chat.button("Terminal").click();
  await expect(page.getByText("A terminal needs a websocket")).toBeVisible();
  await expect((await chat.openPanel("Prompt history")).getByText("Through the proxy")).toBeVisible();

  network.blocksSockets = false;
  await expect(page.getByText("A terminal needs a websocket")).toBeHidden();
  await expect(chat.status).toHaveText("Live");
});

function countStored(page) {
  return page.evaluate(async () => {
    const result = (request) => new Promise((done) => request.addEventListener("success", () => done(request.result)));
    const db = await result(indexedDB.open("rejoin-copy"));
    const counts = ["conversations", "bodies"].map((name) => result(db.transaction(name).objectStore(name).count()));
    return Promise.all(counts).finally(() => db.close());
  });
}

for (const [who, sockets] of [
  ["nobody", 1],
  ["someone", 2],
]) {
  test(`the socket opens before the scripts have come, while ${who} signs in`, async ({
    chat,
    page,
    server,
    network,
  }) => {
    const id = await server.create();
    await page.goto("about:blank");
    const before = network.socketsOpened;
    const script = network.hold(/_next\/static\/.*\.js/);
    await page.goto(`${network.url}/c/${id}`, { waitUntil: "commit" });
    await script.answered;
    await expect.poll(() => network.socketsOpened).toBe(before + 1);
    if (who === "someone") await page.evaluate(() => localStorage.setItem("rejoin.sign-in", "the next person"));
    script.release();
    await expect(chat.status).toHaveText("Live");
    expect(network.socketsOpened).toBe(before + sockets);
  });
}
