import { append, begin, MockModel, numbered, put, remove, reply, texts } from "@rejoin/testing";
import { deleteConversations, expect, test } from "./fixtures.ts";

test("a newcomer signs in by link, tries the demo, and signs out", async ({ page, server }) => {
  await deleteConversations(server);
  await page.goto(server.url);
  await expect(page.getByRole("heading", { name: "Sign in to Rejoin" })).toBeVisible();
  const link = (await server.command(["login"])).stdout.trim();
  await page.goto(link);
  await page.getByRole("button", { name: "Try the scripted demo" }).click();
  await expect(page.getByText("This is a scripted demo, not a model.")).toBeVisible();
  await page.getByRole("button", { name: "Stop" }).click();

  const otherTab = await page.context().newPage();
  await otherTab.goto(`${server.url}/settings`);
  await otherTab.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to Rejoin" })).toBeVisible();
  await page.goto(link);
  await expect(page.getByText("This sign-in link has been used")).toBeVisible();
});

test("a model set on the settings page answers, and its key never comes back", async ({ chat, page, network }) => {
  const model = await MockModel.start();
  await chat.goto("/settings");
  await chat.button("Add an endpoint").click();
  await page.getByLabel("Base URL").fill(model.url);
  await page.getByLabel("Default model").fill("my-model");
  await page.getByLabel("API key").fill("sk-secret");
  await chat.button("Save").click();
  await expect(page.getByText("Saved. New chats will use it.")).toBeVisible();

  await (await chat.list()).getByRole("link", { name: "New chat", exact: true }).click();
  await chat.send("Hello");
  const call = await model.calls.take();
  expect([call.authorization, call.body.model]).toEqual(["Bearer sk-secret", "my-model"]);
  call.refuse(401, "Bad key: sk-secret");
  await expect(chat.transcript).toContainText("The model answered 401");
  await chat.button("Retry").click();
  (await model.calls.take()).say("Hello again").finish();
  await expect(chat.transcript).toContainText("Hello again");
  expect(JSON.stringify([network.replies, network.fromServer])).not.toContain("sk-secret");

  await (await chat.list()).getByRole("link", { name: "Settings" }).click();
  await chat.button("Remove").click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(chat.button("Remove")).toHaveCount(0);
  model.close();
});

test("the list is live, and renames, archives and deletes @phone", async ({ chat, page, server }) => {
  await chat.goto("/");
  const list = await chat.list();
  const id = await server.create({ title: "Made elsewhere" });
  const choose = async (title, action) => {
    await list.getByRole("button", { name: `Options for ${title}` }).click();
    await chat.button(action).click();
  };
  await choose("Made elsewhere", "Rename");
  await page.getByRole("textbox", { name: "Title" }).fill("<b>Renamed</b>");
  await page.keyboard.press("Enter");
  await choose("<b>Renamed</b>", "Archive");
  await expect(list.getByRole("link", { name: "Renamed" })).toHaveCount(0);
  await list.getByRole("button", { name: "Archived" }).click();
  await choose("<b>Renamed</b>", "Delete");
  await expect(list).toContainText("Nothing is archived.");

  await chat.goto(`/c/${id}`);
  await chat.button("Delete for good").click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete for good" }).click();
  await expect(page).toHaveURL(/trash$/);
  await chat.goto(`/c/${id}`);
  await expect(page.getByText("This conversation is not here")).toBeVisible();
});

test("a draft survives a reload, and a withdrawn prompt returns to it", async ({ chat, page, server, model }) => {
  const id = await server.create({ agent: "model" });
  await chat.open(id);
  await chat.send("First");
  const call = await model.calls.take();
  await chat.send("On second thoughts");
  await expect(chat.queue).toContainText("On second thoughts");
  await chat.composer.fill("Half a sent");
  await page.reload();
  await expect(chat.composer).toHaveValue("Half a sent");
  await chat.button("Withdraw").click();
  await expect(chat.composer).toHaveValue("On second thoughts\n\nHalf a sent");
  await expect(chat.queue).toHaveCount(0);
  call.finish();
  await expect(chat.button("Stop")).toHaveCount(0);
  expect(texts(await server.messages(id))).toEqual(["First"]);
});

test("it works from the keyboard alone @phone", async ({ chat, page, server, model, isMobile }) => {
  await chat.open(await server.create({ agent: "model" }));
  // On a touch screen the composer waits to be asked for, and Enter makes a new line.
  if (isMobile) await chat.composer.focus();
  await page.keyboard.type("One");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("Two");
  await page.keyboard.press(isMobile ? "Control+Enter" : "Enter");
  const call = await model.calls.take();
  expect(call.body.messages[0].content).toBe("One\nTwo");
  await expect(chat.button("Stop")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(chat.button("Retry")).toBeVisible();
  await page.keyboard.press("Shift+Tab");
  await expect(chat.button("Retry")).toBeFocused();
  await page.keyboard.press("Control+Shift+O");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(/^(Home|New chat)$/);
});

test("Markdown streams, and code is highlighted and copied", async ({ chat, page, server }) => {
  const id = await server.create();
  await server.write(id, begin("m"), append("m", "Some **bol"));
  await chat.open(id);
  await expect(chat.message("m").locator("strong")).toHaveText("bol");
  await server.write(id, append("m", "d** text\n\n```js\nconst a = 1;"));
  await expect(chat.message("m").locator(".hljs-keyword")).toHaveText("const");
  await chat.button("Copy code").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("const a = 1;");
});

test("Markdown has tables, tasks, entities, and references that reach across blocks", async ({ chat, server }) => {
  const id = await server.create();
  const blocks = ["[Docs][d] &copy; `&copy;` ~~old~~[^1] [^a-z]", "| n |\n|--:|\n| 7 |", "3. [x] done", "[^1]: Note"];
  await server.write(id, begin("m"), append("m", blocks.join("\n\n")));
  await chat.open(id);
  const message = chat.message("m");
  await expect(message.locator("p")).toHaveText(["[Docs][d] © &copy; old1 [^a-z]", "1 Note"]);
  await expect(message.getByRole("cell", { name: "7" })).toHaveCSS("text-align", "right");
  await expect(message.locator("ol[start='3']").getByRole("checkbox")).toBeChecked();
  await server.write(id, append("m", "\n\n[d]: https://example.com/?a=1&amp;b=2\n\nEnd"));
  await expect(message.getByRole("link", { name: "Docs" })).toHaveAttribute("href", "https://example.com/?a=1&b=2");
});

test("a message is data: it runs nothing and loads nothing", async ({ chat, server, network, pageErrors }) => {
  pageErrors.expected = /Maximum call stack/;
  const id = await server.create();
  const markup = `<img src="${network.url}/leak-1" onerror="document.title='ran'"><script>document.title='ran'</script>`;
  const links = `![picture](${network.url}/leak-2) [link](javascript:document.title='ran') <javascript:alert(1)> [link](javascript&colon;alert(1))`;
  await server.write(
    id,
    reply("deep", `${"> ".repeat(20_000)}deep`),
    put("p", markup),
    reply("m", `${markup}\n\n${links}`),
  );
  await chat.open(id);
  for (const message of ["p", "m"]) await expect(chat.message(message)).toContainText(markup);
  await expect(chat.transcript.locator("img, script, [href^=javascript]")).toHaveCount(0);
  expect(network.requests.filter((line) => line.includes("leak"))).toEqual([]);
});

test("every kind is shown, and reasoning and tool calls unfold in place", async ({ chat, server }) => {
  const id = await server.create();
  const typed = (kind, data) => reply(kind, "", { kind, data });
  const pixel = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";
  await server.write(
    id,
    ...numbered(20),
    typed("image", { mediaType: "image/gif", base64: pixel }),
    typed("plan", { entries: [{ text: "A step", state: "running" }] }),
    typed("permission", { title: "May I?", options: [], state: "expired" }),
    reply("reasoning", "A thought\n".repeat(5), { kind: "reasoning" }),
    typed("tool", { name: "grep", state: "completed", output: "A match" }),
    reply("words", "And then"),
    typed("diff", { path: "a.txt", oldText: "old\n", newText: "new\n" }),
  );
  await chat.open(id);
  await expect(chat.message("image").getByRole("img")).toHaveJSProperty("width", 1);
  await expect(chat.message("plan")).toHaveText("Plan, 0 of 1 done");
  await expect(chat.message("permission")).toHaveText("May I?Expired");
  for (const [kind, inside] of Object.entries({ diff: "1 -old\n1 +new", tool: "A match", reasoning: "A thought" })) {
    await expect(chat.message(kind)).not.toContainText(inside);
    const place = await chat.topOf(kind);
    await chat.message(kind).getByRole("button").click();
    await expect(chat.message(kind)).toContainText(inside);
    expect(await chat.topOf(kind)).toBe(place);
  }
});

test("the transcript renders few rows, follows the end, and never moves under a reader @phone", async ({
  chat,
  server,
  network,
}) => {
  const id = await server.create();
  const uneven = numbered(300).map(({ message }, n) => reply(message.id, `${message.text}\n\n`.repeat(1 + (n % 5))));
  await server.write(id, ...uneven, begin("answer"));
  await chat.open(id);
  await server.write(id, append("answer", `${"A line.\n\n".repeat(30)}The last line.`));
  await expect(chat.page.getByText("The last line.")).toBeInViewport();

  const olderPage = network.hold(/messages.*before/);
  await chat.scrollUpTo("m254");
  await olderPage.answered;
  const place = await chat.topOf("m254");
  olderPage.release();
  await expect(chat.transcript).not.toContainText("Loading earlier");
  expect(await chat.topOf("m254")).toBe(place);
  await server.write(
    id,
    append("answer", "\n\nMore."),
    remove("m230"),
    reply("m255", "Edited."),
    put("newest", "Newest"),
  );
  await expect(chat.message("m255")).toContainText("Edited.");
  expect(await chat.topOf("m254")).toBe(place);
  expect(await chat.messages.count()).toBeLessThan(30);

  await chat.button("Jump to the latest").click();
  await expect(chat.message("newest")).toBeInViewport();
});

test("a shortcut works from the moment that the page is drawn", async ({ chat, page }) => {
  await page.addInitScript(() => {
    const drawing = new MutationObserver(() => {
      if (!document.querySelector("main")) return;
      drawing.disconnect();
      dispatchEvent(new KeyboardEvent("keydown", { key: "k", ctrlKey: true }));
    });
    drawing.observe(document, { childList: true, subtree: true });
  });
  await chat.goto("/");
  await expect(page.getByRole("combobox", { name: "Search" })).toBeVisible();
});
