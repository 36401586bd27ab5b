import { append, begin, edit, finish, numbered, put, remove, reply, texts, turn } from "@rejoin/testing";
import { dispositions, expect, ofType, test } from "./fixtures.ts";

const PAST_EVERY_GRANT_MS = 11 * 60_000;
const dropChanges = (frame) => (frame.type === "changes" ? null : frame);

/** Loses one frame and delivers the next, so that the page finds a gap. */
async function causeGap({ server, network }, id, lost, delivered) {
  const before = ofType(network.fromServer, "changes").length;
  network.tamper = dropChanges;
  await server.write(id, lost);
  await expect.poll(() => ofType(network.fromServer, "changes").length).toBe(before + 1);
  network.tamper = (frame) => frame;
  await server.write(id, delivered);
}

test("a reconnect after several changes has each ACK accepted, and a later change appears", async ({
  chat,
  server,
  network,
}) => {
  const id = await server.create();
  await server.write(id, put("first", "Before the cut"));
  await chat.open(id);
  await chat.goOffline();
  // Large enough to be replayed as several frames, so that an ACK falls short of the watermark.
  const large = { kind: "reasoning", text: "x".repeat(600_000) };
  for (const n of [1, 2, 3]) await server.write(id, reply(`large${n}`, "", large), put(`missed${n}`, `Missed ${n}`));
  await chat.comeBack();
  await expect(chat.receipt).toHaveText("Caught up: 6 new messages.");

  const head = await server.write(id, reply("later", "A later change"));
  await expect(chat.message("later")).toContainText("A later change");
  const seqs = (frames, type) => ofType(frames, type).map(({ seq }) => seq);
  await expect.poll(() => seqs(network.fromServer, "acked").at(-1)).toBe(head);
  expect(seqs(network.fromServer, "acked")).toEqual(seqs(network.fromClient, "ack"));
  expect(seqs(network.fromServer, "acked")[0]).toBe(2);
  expect([dispositions(network), ofType(network.fromServer, "error")]).toEqual([["fresh", "replay"], []]);
});

test("with the socket still open, a replaced cursor repairs an idle page", async ({ chat, server, network }) => {
  const id = await server.create();
  await server.write(id, ...numbered(140), turn("t", "running"));
  await chat.open(id);
  await expect(chat.button("Stop")).toBeVisible();
  await chat.scrollUpTo("m60");
  const place = await chat.topOf("m60");

  // Neither the changes nor their head get through, so only the replacement can tell the page that it is stale.
  const [{ sub, resumeGrant, watermark }] = ofType(network.fromServer, "subscribed");
  network.tamper = (frame) => (frame.type === "heads" ? { ...frame, heads: { [sub]: watermark } } : dropChanges(frame));
  await server.write(id, edit("m61", { text: "Edited on an older page" }), remove("m62"), remove("m45"));
  await server.write(
    id,
    edit("m140", { text: "Edited on the newest" }),
    reply("added", "Added"),
    turn("t", "completed"),
  );
  await server.advanceClock(PAST_EVERY_GRANT_MS);
  await expect(chat.message("m61")).toContainText("message 61");
  network.tamper = (frame) => {
    if (frame.type !== "subscribed") return null;
    network.restore();
    return frame;
  };
  network.sendAsClient({ type: "subscribe", sub, conversationId: id, resumeGrant });

  await expect(chat.receipt).toHaveText("Caught up: 1 new message, 2 updated, 2 removed, 1 turn ended.");
  await expect(chat.message("m61")).toContainText("Edited on an older page");
  await expect(chat.message("m62")).toHaveCount(0);
  await expect(chat.button("Stop")).toHaveCount(0);
  await expect(chat.status).toHaveText("Live");
  expect(await chat.topOf("m60")).toBe(place);
  expect([dispositions(network), network.socketsOpened]).toEqual([["fresh", "replaced"], 1]);
  expect(await chat.copyEveryMessage("m1")).toEqual(texts(await server.messages(id)));
});

test("a slow snapshot from an older generation is discarded", async ({ chat, page, server, network }) => {
  // A reply can be past aborting, so here none is aborted: the generation alone must keep it out.
  await page.addInitScript(() => {
    const send = window.fetch;
    window.fetch = (url, options) => send(url, { ...options, signal: undefined });
  });
  const id = await server.create();
  await server.write(id, put("m", "First"));
  await chat.open(id);
  const slow = network.hold(/messages/);
  await causeGap({ server, network }, id, edit("m", { text: "Stale" }), put("gone", "Deleted later"));
  await slow.answered;
  await expect(chat.status).toHaveText("Catching up");
  await causeGap({ server, network }, id, edit("m", { text: "Current" }), remove("gone"));
  await expect(chat.status).toHaveText("Live");

  const landed = page.waitForResponse((response) => response.url().includes("/messages"));
  slow.release();
  await landed;
  await server.write(id, put("after", "After"));
  await expect(chat.messages).toHaveText([/Current/, /After/]);
  expect(dispositions(network)).toEqual(["fresh", "fresh", "fresh"]);
});

test("if only the turns read fails, the page does not claim to be live", async ({ chat, server, network }) => {
  const id = await server.create();
  await server.write(id, put("m", "Old"));
  await chat.open(id);
  await chat.status.evaluate((status) => {
    window.statuses = [];
    new MutationObserver(() => window.statuses.push(status.textContent)).observe(status, {
      characterData: true,
      subtree: true,
    });
  });
  network.failing = /\/turns/;
  await causeGap({ server, network }, id, edit("m", { text: "New" }), turn("t", "completed"));
  await expect(chat.status).toHaveText("Failed");
  expect(await chat.page.evaluate(() => window.statuses)).toEqual(["Catching up", "Failed"]);
  await expect(chat.messages).toHaveText([/Old/]);
  await expect(chat.transcript).toHaveAttribute("data-stale");

  network.restore();
  await chat.button("Retry").click();
  await expect(chat.status).toHaveText("Live");
  await expect(chat.messages).toHaveText([/New/]);
});

test("a prompt typed offline survives a reload, and is sent once", async ({ chat, page, server, model }) => {
  const id = await server.create({ agent: "model" });
  await chat.open(id);
  await chat.goOffline();
  await chat.send("Typed in a tunnel");
  const unsent = page.getByRole("article", { name: "Unsent prompt" });
  await expect(unsent).toContainText("It will be sent when you are back online");
  await page.reload();
  await expect(unsent).toContainText("Typed in a tunnel");

  await chat.comeBack();
  (await model.calls.take()).say("Got it").finish();
  await expect(chat.messages).toHaveText([/Typed in a tunnel/, /Got it/]);
  await page.reload();
  await expect(chat.status).toHaveText("Live");
  await expect(unsent).toHaveCount(0);
  expect([texts(await server.messages(id)), (await server.turns(id)).length]).toEqual([
    ["Typed in a tunnel", "Got it"],
    1,
  ]);
});

test("a new chat begun offline starts once the link is back", async ({ chat, page, model }) => {
  await chat.goto("/");
  await expect(page.getByRole("combobox", { name: "Agent" })).toHaveValue("model");
  await chat.goOffline();
  await chat.send("A first thought");
  await expect(page.getByRole("article", { name: "Unsent prompt" })).toBeVisible();
  await chat.comeBack();
  (await model.calls.take()).say("An answer").finish();
  await expect(chat.messages).toHaveText([/A first thought/, /An answer/]);
});

test("a page frozen across an answer's end, and past every grant, wakes to the whole answer", async ({
  chat,
  server,
  network,
}) => {
  const id = await server.create();
  await server.write(id, turn("t", "running"), begin("m"), append("m", "The start"));
  await chat.open(id);
  await chat.frozen(async () => {
    network.stall();
    await server.write(id, append("m", " and the end."), finish("m"), turn("t", "completed"));
    await server.advanceClock(PAST_EVERY_GRANT_MS);
  });
  await expect(chat.message("m")).toContainText("The start and the end.");
  await expect(chat.status).toHaveText("Live");
  await expect(chat.transcript.locator("[aria-busy=true], [aria-label=Working]")).toHaveCount(0);
  expect(dispositions(network)).toEqual(["fresh", "replaced"]);
});

test("a reload in mid-answer shows it from its first word, and Stop still works", async ({
  chat,
  page,
  server,
  model,
}) => {
  await chat.open(await server.create({ agent: "model" }));
  await chat.send("Count");
  const call = (await model.calls.take()).say("One, ");
  await expect(chat.messages.last()).toContainText("One,");
  await page.reload();
  call.say("two, ");
  await expect(chat.status).toHaveText("Live");
  call.say("three");
  await expect(chat.messages.last().locator("p")).toHaveText("One, two, three");
  await chat.button("Stop").click();
  await call.closed;
  await expect(chat.transcript).toContainText("Stopped.");
});

test("a turn that a power cut ended is continued as one answer, and the queue waits for it", async ({
  chat,
  server,
  model,
}) => {
  await chat.open(await server.create({ agent: "model" }));
  await chat.send("Tell a story");
  (await model.calls.take()).say("```text\nOnce upon");
  await chat.send("Then another");
  await expect(chat.queue).toContainText("Queued");
  await expect(chat.transcript).toContainText("Once upon");

  await server.crash();
  await expect(chat.status).toHaveText("Offline");
  await server.start();
  await expect(chat.transcript).toContainText("Interrupted");
  await chat.send("And a third");
  await expect(chat.queue.getByRole("listitem")).toHaveText([/On hold.*Then another.*Send all/, /Next.*And a third/]);
  await chat.button("Continue").click();
  (await model.calls.take()).say("```text\nOnce upon a time.\n```").finish();
  (await model.calls.take()).refuse(500, "Oops");
  await expect(chat.transcript.locator("pre")).toHaveText(["Once upon a time."]);
  await expect(chat.transcript).not.toContainText("Interrupted");

  await chat.button("Send now").click();
  (await model.calls.take()).say("The last.").finish();
  await expect(chat.messages).toHaveText([/Tell a story/, /Once upon/, /Then another/, /And a third/, /The last/]);
});

test("a page that is offline can still unfold a diff", async ({ chat, server, network }) => {
  const id = await server.create();
  await server.write(id, reply("m", "", { kind: "diff", data: { path: "a", oldText: null, newText: "new" } }));
  await chat.open(id);
  await chat.preloaded();
  network.failing = /_next/;
  await chat.button("Created a").click();
  await expect(chat.message("m")).toContainText("+new");
});

test("a list read that hangs on a dead link does not hold up the next", async ({ chat, server, network }) => {
  const hung = network.hold(/GET \S+conversations\?archived/);
  await chat.open(await server.create());
  const list = await chat.list();
  await hung.answered;
  network.cut();
  await server.create({ title: "Made while cut off" });
  await chat.comeBack();
  await expect(list).toContainText("Made while cut off", { timeout: 10_000 });
});

test("deleting every loaded message brings up the older ones", async ({ chat, server }) => {
  const id = await server.create();
  await server.write(id, ...numbered(60));
  await chat.open(id);
  await server.write(
    id,
    ...numbered(60)
      .slice(10)
      .map(({ message }) => remove(message.id)),
  );
  await expect(chat.message("m10")).toBeVisible();
});
