import { put, TestSocket } from "@rejoin/testing";
import { ChatPage } from "../chat-page.ts";
import { joinAsGuest } from "../device.ts";
import { expect, test } from "../fixtures.ts";

test("a guest who is out of room keeps their prompt, and sends it once the owner has raised the limit", async ({
  chat,
  page,
  otherDevice,
  server,
  network,
  model,
}) => {
  const { url } = await server.api("POST", "/invitations", { name: "Quota guest" });
  const guest = new ChatPage(otherDevice, network);
  await guest.goto(`/sign-in${new URL(url).hash}`);
  await expect(guest.composer).toBeVisible();
  const post = (path, data) => otherDevice.request.post(`${network.url}/api/v1${path}`, { data });
  await post("/conversations", { id: "full" });
  await post("/conversations/full/writes", { ops: [put("m", "x".repeat(2 ** 20))] });

  const people = page.getByRole("region", { name: "People" });
  async function setLimit(text) {
    await chat.button("Storage for Quota guest").click();
    await page.getByLabel("Limit in MB").fill(text);
    await chat.button("Save").click();
  }
  await chat.goto("/settings");
  await expect(people).toContainText("1 MB of 1 GB used");
  await setLimit("1");
  await expect(people).toContainText("1 MB of 1 MB used");

  await guest.send("Is there room?");
  const unsent = otherDevice.getByRole("article", { name: "Unsent prompt" });
  await expect(unsent).toContainText("Not sent: This does not fit in your 1 MB of storage.");
  await otherDevice.reload();
  await expect(unsent).toContainText("Is there room?");

  await setLimit("");
  await expect(people).toContainText("1 MB stored, with no limit");
  await guest.button("Try again").click();
  (await model.calls.take()).finish();
  await expect(guest.messages.first()).toContainText("Is there room?");
  await guest.goto("/settings");
  await expect(otherDevice.getByRole("region", { name: "Storage" })).toContainText("1 MB stored, with no limit");
});

test("a guest with too many sockets is told so, and connects once one has closed", async ({
  page,
  server,
  network,
}) => {
  const id = await server.create();
  const guest = await joinAsGuest({ server, network }, page, id, "Socket guest");
  const { token } = await (await page.request.post(`${network.url}/api/v1/tokens`, { data: { label: "Many" } })).json();
  const open = () => TestSocket.open(server.url, { authorization: `Bearer ${token}` });
  const sockets = await Promise.all(Array.from({ length: 256 }, open));
  await guest.goto(`/c/${id}`);
  await expect(page.getByText("Too many connections are open")).toBeVisible();
  for (const { ws } of sockets) ws.terminate();
  await expect(guest.status).toHaveText("Live");
  await expect(page.getByText("Too many connections are open")).toBeHidden();
});
