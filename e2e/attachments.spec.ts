import { makePng } from "@rejoin/testing";
import { pick, pngFile, trayIn, widthOf } from "./attachments.ts";
import { expect, test } from "./fixtures.ts";
import { unsentIn } from "./outbox.ts";

test("a photo that is taken offline survives reloads, and is sent once @phone-only", async ({
  chat,
  page,
  server,
  model,
}) => {
  const id = await server.create({ agent: "model" });
  await chat.open(id);
  await chat.goOffline();
  const input = await pick(chat, pngFile("IMG_1.png", makePng(2400, 900)), "Take a photo");
  expect(await input.getAttribute("capture")).toBe("environment");
  await expect(trayIn(page).getByRole("img", { name: "IMG_1.jpg" })).toBeVisible();
  await page.reload();
  await expect.poll(() => widthOf(trayIn(page).getByRole("img"))).toBe(2000);
  await chat.button("Send").dblclick();
  await expect(unsentIn(page)).toContainText("Saved here");
  await expect(trayIn(page)).toBeHidden();

  await page.reload();
  await expect.poll(() => widthOf(unsentIn(page).getByRole("img"))).toBe(2000);
  await chat.comeBack();
  const call = await model.calls.take();
  call.say("It is noise.").finish();
  await expect(chat.transcript.getByText("It is noise.")).toBeVisible();
  await expect(unsentIn(page)).toHaveCount(0);
  await expect(chat.transcript.getByRole("img", { name: "IMG_1.jpg" })).toHaveCount(1);
  expect(await server.turns(id)).toHaveLength(1);

  const link = await chat.transcript.getByRole("link", { name: "IMG_1.jpg" }).getAttribute("href");
  const stored = await (await page.request.get(chat.network.url + link)).body();
  const [{ image_url: sent }] = call.body.messages[0].content;
  expect(sent.url === `data:image/jpeg;base64,${stored.toString("base64")}`).toBe(true);
});
