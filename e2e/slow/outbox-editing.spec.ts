// The page's side of taking a prompt back. The rules themselves are tested in packages/client/test/outbox.test.ts.
import { ChatPage } from "../chat-page.ts";
import { expect, test } from "../fixtures.ts";
import { promptsIn, unsentIn } from "../outbox.ts";

test("a prompt whose reply was lost says that it may have arrived, and offers no Edit offline", async ({
  chat,
  page,
  server,
  network,
}) => {
  const id = await server.create({ agent: "demo" });
  await chat.open(id);
  network.stall();
  network.losingReplies = /prompts/;
  await chat.send("First version");
  await expect.poll(() => promptsIn(server, id)).toEqual(["First version"]);
  await chat.goOffline();
  await expect(unsentIn(page)).toContainText("may have arrived");
  await expect(chat.button("Edit")).toHaveCount(0);
  await chat.comeBack();
  await expect(unsentIn(page)).toHaveCount(0);
  expect(await promptsIn(server, id)).toEqual(["First version"]);
});

test("Edit after a lost reply says that the first version has gone", async ({ chat, page, server, network }) => {
  await chat.open(await server.create({ agent: "demo" }));
  // The page stays online, and can learn of the prompt only by asking.
  network.tamper = (frame) => (frame.type === "changes" ? null : frame);
  network.failing = /^GET \S+\/messages/;
  network.losingReplies = /prompts$/;
  await chat.send("First version");
  await expect(unsentIn(page)).toContainText("Still trying");
  await chat.button("Edit").click();
  await expect(page.getByText("That prompt had already arrived")).toBeVisible();
  await expect(chat.composer).toHaveValue("");
});

test("a prompt that is edited in one of two offline tabs goes once, in its place", async ({
  chat,
  page,
  server,
  network,
}) => {
  const id = await server.create({ agent: "demo" });
  await chat.open(id);
  await chat.goOffline();
  for (const text of ["First version", "Follow-up"]) await chat.send(text);
  await expect(unsentIn(page)).toHaveCount(2);
  const other = new ChatPage(await page.context().newPage(), network);
  await other.goto(`/c/${id}`);
  await other.button("Edit").first().click();
  await expect(other.composer).toHaveValue("First version");
  await other.send("Second version");
  await expect(unsentIn(page)).toHaveText([/^Second version/, /^Follow-up/]);
  await Promise.all([chat.comeBack(), other.comeBack()]);
  await expect.poll(() => promptsIn(server, id)).toEqual(["Second version", "Follow-up"]);
});

test("a proxy's own 403 page stops one prompt, which offers Edit and Discard", async ({ chat, page, server }) => {
  const [blocked, free] = [
    await server.create({ agent: "demo" }),
    await server.create({ agent: "demo", title: "Free" }),
  ];
  await page.route(/prompts$/, (route) =>
    route.request().postData().includes("DROP")
      ? route.fulfill({ status: 403, body: "<h1>No</h1>" })
      : route.continue(),
  );
  await chat.open(blocked);
  await chat.send("DROP TABLE users");
  await (await chat.list()).getByRole("link", { name: "Free" }).click();
  await chat.send("Harmless");
  await expect.poll(() => promptsIn(server, free)).toEqual(["Harmless"]);

  await (await chat.list()).getByRole("link", { name: "Not sent" }).click();
  await expect(unsentIn(page)).toContainText("Not sent: A proxy on the way refused it (403).");
  await expect(chat.button("Edit")).toBeVisible();
  await chat.send("Behind it");
  await expect(unsentIn(page).last()).toContainText("It waits for the prompt above");
  await chat.button("Discard").first().click();
  await expect.poll(() => promptsIn(server, blocked)).toEqual(["Behind it"]);
  await expect(page.getByRole("link", { name: "Not sent" })).toHaveCount(0);
});
