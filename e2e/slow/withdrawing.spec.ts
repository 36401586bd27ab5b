// Taking prompts back leaves one copy of each, in order, and never looks done when it is not.
import { expect, test } from "../fixtures.ts";

test("a withdrawal is refused offline, is finished after a lost request, and keeps the order", async ({
  chat,
  page,
  server,
  network,
  model,
}) => {
  await chat.open(await server.create({ agent: "model" }));
  await chat.send("First");
  await model.calls.take();
  for (const text of ["A", "B"]) await chat.send(text);
  await expect(chat.button("Withdraw")).toHaveCount(2);

  await chat.goOffline();
  await chat.button("Withdraw").first().click();
  await expect(page.getByText("it was not withdrawn")).toBeVisible();
  await expect(chat.composer).toHaveValue("");
  await chat.comeBack();
  await expect(chat.status).toHaveText("Live");

  network.failing = /withdraw/;
  await chat.button("Withdraw").first().click();
  await expect(chat.queue.getByRole("alert")).toBeVisible();
  network.failing = null;
  await chat.composer.fill("A, reworded");
  await chat.goOffline();
  await chat.comeBack();
  await expect(chat.button("Withdraw")).toHaveCount(1);
  await chat.button("Withdraw").click();
  await expect(chat.composer).toHaveValue("A, reworded\n\nB");
});

test("a prompt that is typed offline during a turn is held if that turn fails", async ({ chat, server, model }) => {
  const id = await server.create({ agent: "model" });
  await chat.open(id);
  await chat.send("Copy them");
  const call = await model.calls.take();
  await expect(chat.button("Stop")).toBeVisible();
  await chat.goOffline();
  await chat.send("Now delete the originals");
  call.refuse(500, "Oops");
  await expect.poll(async () => (await server.turns(id))[0].status).toBe("failed");
  await chat.comeBack();
  await expect(chat.queue).toContainText("On hold");
});
