import { makePng } from "@rejoin/testing";
import { pick, pngFile, textFile, trayIn, widthOf } from "../attachments.ts";
import { ChatPage } from "../chat-page.ts";
import { expect, test } from "../fixtures.ts";
import { unsentIn } from "../outbox.ts";

const attachedIn = (page) => trayIn(page).getByRole("listitem");
const storedFiles = (page) =>
  page.evaluate(async () => {
    const done = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const db = await done(indexedDB.open("rejoin-attachments"));
    return done(db.transaction("files").objectStore("files").count()).finally(() => db.close());
  });

/** Hands the composer a file as the clipboard or a drag does. */
const hand = (chat, how, name, type) =>
  chat.composer.evaluate(
    (composer, [how, name, type]) => {
      const data = new DataTransfer();
      data.items.add(new File(["const a = 1;"], name, { type }));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      composer.dispatchEvent(how === "paste" ? new ClipboardEvent(how, init) : new DragEvent(how, init));
    },
    [how, name, type],
  );

test("pasted and dropped files begin a chat, are shared by tabs, and reach another device", async ({
  chat,
  page,
  context,
  server,
  model,
  otherDevice,
}) => {
  await chat.goto("/?fresh=true");
  await expect(chat.button("Attach")).toBeVisible();
  await hand(chat, "paste", "a.ts", "video/mp2t");
  await hand(chat, "drop", "<b>.txt", "");
  await pick(chat, pngFile("c.png", makePng(40, 40)));
  const tab = await context.newPage();
  await tab.goto(page.url());
  await expect(attachedIn(tab)).toHaveCount(3);
  await tab.getByRole("button", { name: "Remove <b>.txt" }).click();
  await expect(attachedIn(page)).toHaveCount(2);
  await chat.send("Explain");
  const call = await model.calls.take();
  expect(call.body.messages[0].content[1].text).toBe(
    '<attachment name="a.ts">\nconst a = 1;\n</attachment>\n\nExplain',
  );
  call.say("Yes").finish();
  await expect(attachedIn(tab)).toHaveCount(0);

  await page.waitForURL(/\/c\//);
  await otherDevice.goto((await server.api("POST", "/sign-in-links")).url);
  await (await new ChatPage(otherDevice).list()).getByRole("link", { name: "Explain" }).click();
  await expect.poll(() => widthOf(otherDevice.getByRole("img", { name: "c.png" }))).toBe(40);
  const [download] = await Promise.all([
    otherDevice.waitForEvent("download"),
    otherDevice.getByRole("link", { name: "a.ts" }).click(),
  ]);
  expect(download.suggestedFilename()).toBe("a.ts");
});

test("what cannot be taken is said before sending", async ({ chat, page, server, model: _ }) => {
  await chat.open(await server.create({ agent: "demo" }));
  await expect(chat.button("Attach")).toHaveCount(0);
  await hand(chat, "drop", "a.txt", "");
  await expect(page.getByText("The demo takes no attachments.")).toBeVisible();

  await chat.open(await server.create({ agent: "model" }));
  const zip = (name, size) => ({ name, mimeType: "application/zip", buffer: Buffer.alloc(size) });
  await pick(chat, [textFile("none.txt", ""), zip("huge.zip", 21 * 2 ** 20), zip("small.zip", 9)]);
  await expect(page.getByText('"none.txt" was not attached. It is empty.')).toContainText(
    "21 MB, and the limit is 20 MB",
  );
  await expect(trayIn(page)).toContainText('The model cannot read "small.zip".');
  await expect(chat.button("Send")).toBeDisabled();
  await chat.button("Remove small.zip").click();

  await pick(
    chat,
    Array.from({ length: 12 }, (_, index) => textFile(`${index}.txt`, "x")),
  );
  await expect(page.getByText("The last 2 files were not attached. A prompt takes at most 10.")).toBeVisible();
  await expect(chat.button("Send")).toBeEnabled();
});

test("Edit and Withdraw give the attachments back, and a reload in mid-upload loses none", async ({
  chat,
  page,
  server,
  network,
  model,
}) => {
  const id = await server.create({ agent: "model" });
  await chat.open(id);
  await chat.send("First");
  const first = await model.calls.take();
  await chat.goOffline();
  await pick(chat, textFile("a.txt", "heron"));
  await chat.button("Send").click();
  await chat.button("Edit").click();
  await expect(attachedIn(page)).toHaveText([/a\.txt/]);
  await expect(unsentIn(page)).toHaveCount(0);

  await chat.comeBack();
  const upload = network.hold(/PUT \S+attachments/);
  await chat.button("Send").click();
  await upload.answered;
  await expect(unsentIn(page)).toContainText("Uploading…");
  await page.reload();
  await expect(chat.queue).toContainText("a.txt");

  // As on a device that never had the file.
  await page.evaluate(
    () => new Promise((done) => indexedDB.deleteDatabase("rejoin-attachments").addEventListener("success", done)),
  );
  await chat.button("Withdraw").click();
  await expect(chat.queue).toBeHidden();
  await expect(attachedIn(page)).toHaveText([/a\.txt/]);
  await expect.poll(() => storedFiles(page)).toBe(1);
  await chat.button("Send").click();
  await expect(chat.queue).toContainText("a.txt");
  first.say("Done").finish();
  const second = await model.calls.take();
  expect(second.body.messages.at(-1).content).toContain("heron");
  second.say("Read").finish();
});

test("an HTML or SVG file is saved and never runs", async ({ chat, page, server, model }) => {
  await chat.open(await server.create({ agent: "model" }));
  const buffer = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg"><script>localStorage.ran = 1</script></svg>');
  await pick(chat, [
    { name: "a.svg", mimeType: "image/svg+xml", buffer },
    { name: "a.html", mimeType: "text/html", buffer },
  ]);
  await expect(attachedIn(page)).toHaveCount(2);
  await chat.button("Send").click();
  (await model.calls.take()).say("Read").finish();
  for (const name of ["a.svg", "a.html"]) {
    const href = await chat.messages.getByRole("link", { name }).getAttribute("href");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.evaluate((to) => location.assign(to), href),
    ]);
    expect(download.suggestedFilename()).toBe(name);
  }
  expect(await page.evaluate(() => localStorage.ran)).toBeUndefined();
});

test("the browser lets go of files that nothing names, and of all at sign-out", async ({
  chat,
  page,
  server,
  model: _,
}) => {
  await chat.open(await server.create({ agent: "model" }));
  await pick(chat, [textFile("kept.txt", "x"), textFile("removed.txt", "x")]);
  await chat.button("Remove removed.txt").click();
  await chat.composer.fill("Words");
  await page.clock.setSystemTime(Date.now() + 11 * 60_000);
  await page.reload();
  await expect.poll(() => storedFiles(page)).toBe(1);

  await (await chat.list()).getByRole("link", { name: "Settings" }).click();
  await chat.button("Sign out").click();
  await expect(page.getByRole("dialog")).toContainText("the only copy of 1 draft.");
  await chat.button("Delete and sign out").click();
  await expect.poll(() => storedFiles(page)).toBe(0);
});
