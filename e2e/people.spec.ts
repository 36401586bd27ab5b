import { put, startTlsProxy, TestServer } from "@rejoin/testing";
import jsQR from "jsqr";
import { ChatPage } from "./chat-page.ts";
import { expect, test } from "./fixtures.ts";

test.use({ ignoreHTTPSErrors: true });

test("the owner invites a guest, shares to read and then to write, and takes it back", async ({
  chat,
  page,
  otherDevice,
  server,
  network,
  model,
}) => {
  const id = await server.create({ title: "For sharing", agent: "model" });
  await server.write(id, put("m", "Shared words"));
  await chat.goto("/settings");
  await page.getByLabel("Their name").fill("Colleague");
  await chat.button("Invite").click();
  const guest = new ChatPage(otherDevice, network);
  await guest.page.goto(await page.getByLabel("Invitation link", { exact: true }).textContent());
  const list = await guest.list();
  await expect(list).toContainText("Your conversations will appear here.");

  await chat.open(id);
  await chat.button("Conversation options").click();
  await chat.button("Share").click();
  await page.getByLabel("Colleague").selectOption("Can read");
  await list.getByRole("link", { name: "For sharing" }).click();
  await expect(guest.message("m")).toContainText("Shared words");
  await expect(guest.page.getByText("shared with you to read")).toBeVisible();

  await page.getByLabel("Colleague").selectOption("Can write");
  await guest.send("From the guest");
  (await model.calls.take()).finish();
  await expect(page.getByText("From the guest")).toBeAttached();
  await page.getByLabel("Colleague").selectOption("No access");
  await expect(guest.status).toHaveText("Removed");
});

test("what one person left unsent is not the next one's on that browser", async ({ page, server, network }) => {
  const chat = new ChatPage(page, network);
  const signIn = async (path, body) => chat.goto(`/sign-in${new URL((await server.api("POST", path, body)).url).hash}`);
  await signIn("/sign-in-links");
  await chat.composer.fill("A private thought");
  await signIn("/invitations", { name: "Next" });
  await chat.button("Switch").click();
  await expect(chat.composer).toHaveValue("");
});

test("an API token is shown once, and stops working when it is revoked", async ({ chat, page, server }) => {
  await chat.goto("/settings");
  await page.getByLabel("What it is for").fill("A script");
  await chat.button("Create").click();
  const authorization = `Bearer ${await page.getByLabel("New token", { exact: true }).textContent()}`;
  const status = async () => (await server.request("GET", "/session", undefined, { authorization })).status;
  expect(await status()).toBe(200);
  await page.getByRole("listitem").filter({ hasText: "A script" }).getByRole("button", { name: "Revoke" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await expect.poll(status).toBe(401);
});

test("without a public URL, pairing explains the set-up and shows no code", async ({ chat, page, server }) => {
  await chat.goto("/settings");
  await chat.button("Pair a phone").click();
  await expect(page.getByRole("dialog")).toContainText(/reverse proxy.*private tunnel.*--public-url/);
  await expect(page.getByLabel("Pairing code")).toHaveCount(0);
  expect((await server.request("POST", "/pairings")).status).toBe(409);
});

/** Reads the code from the pixels on the screen, as a camera would. */
async function scan(image) {
  const { data, width, height } = await image.evaluate(
    async (_, png) => {
      const bitmap = await createImageBitmap(new Blob([new Uint8Array(png)]));
      const canvas = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
      canvas.drawImage(bitmap, 0, 0);
      return {
        data: [...canvas.getImageData(0, 0, bitmap.width, bitmap.height).data],
        width: bitmap.width,
        height: bitmap.height,
      };
    },
    [...(await image.screenshot())],
  );
  return jsQR(new Uint8ClampedArray(data), width, height).data;
}

for (const treatment of ["keeps", "rewrites"]) {
  test(`through a TLS proxy that ${treatment} Host, a phone pairs by QR code, follows a conversation, and is revoked`, async ({
    page,
    otherDevice,
  }) => {
    const tls = await startTlsProxy(treatment === "rewrites");
    const server = await TestServer.start({}, ["--public-url", tls.url]);
    tls.target = server.url;
    try {
      await page.goto(/Sign in: (\S+)/.exec(server.log)[1]);
      const desk = new ChatPage(page, tls);
      await (await desk.list()).getByRole("link", { name: "Settings" }).click();
      await desk.button("Pair a phone").click();
      const link = await scan(page.getByLabel("Pairing code"));
      await desk.button("Done").click();

      const phone = new ChatPage(otherDevice, tls);
      await phone.page.goto(link);
      await expect(phone.composer).toBeVisible();
      const cookies = async () => (await phone.page.context().cookies()).sort((a, b) => a.httpOnly - b.httpOnly);
      await expect.poll(cookies).toMatchObject([
        { domain: "rejoin.test", secure: true, httpOnly: false },
        { domain: "rejoin.test", secure: true, httpOnly: true },
      ]);
      const id = await server.create();
      await phone.open(id);
      const panel = await phone.openPanel("Prompt history");
      await server.write(id, put("m", "Over TLS"));
      await expect(panel.getByText("Over TLS")).toBeVisible();

      await page.getByRole("region", { name: "Devices" }).getByRole("button", { name: "Revoke" }).click();
      await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
      await expect(phone.page.getByText("Sign in to Rejoin")).toBeVisible();
      await phone.page.goto(link);
      await expect(phone.page.getByText("has been used")).toBeVisible();
    } finally {
      tls.close();
      await server.destroy();
    }
  });
}
