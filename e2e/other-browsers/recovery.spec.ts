// What must hold in WebKit and Firefox too. These judge by the screen and the server's rows, and never by requests.
import { append, begin, edit, finish, numbered, put, remove, reply, texts } from "@rejoin/testing";
import { untilStored } from "../browser-storage.ts";
import { expect } from "../fixtures.ts";
import { promptsIn } from "../outbox.ts";
import { MESSAGES, STATUS, UNSENT } from "./driven-page.ts";
import { test } from "./fixtures.ts";

const PAST_EXPIRY_MS = 11 * 60_000;

async function sleepPastExpiry({ tab, server }) {
  await tab.oversleep(PAST_EXPIRY_MS);
  await server.advanceClock(PAST_EXPIRY_MS);
}

for (const [fault, cause] of [
  ["a closed socket", ({ tab }) => tab.goOffline()],
  ["a silent socket", ({ network }) => network.stall()],
  ["a sleep past every grant", ({ tab, server, network }) => network.stall() ?? sleepPastExpiry({ tab, server })],
]) {
  test(`after ${fault}, all that was missed is shown, and the page is live`, async ({ tab, server, network }) => {
    const id = await server.create();
    await server.write(id, ...numbered(2), begin("answer"), append("answer", "The start"));
    await tab.open(id);
    await tab.shows(MESSAGES, "message 1", "message 2", "The start");
    await cause({ tab, server, network });
    await server.write(id, remove("m1"), edit("m2", { text: "Edited" }), append("answer", " and the end."));
    await tab.comeBack();
    await tab.shows(MESSAGES, "Edited", "The start and the end.");
    await tab.shows(STATUS, "Live");
    await server.write(id, finish("answer"), reply("later", "A later change"));
    await tab.shows(MESSAGES, "Edited", "The start and the end.", "A later change");
  });
}

test("an answer goes on across a killed server, with no signal to the page", async ({ tab, server, model }) => {
  const id = await server.create({ agent: "model" });
  await tab.open(id);
  await tab.send("Count");
  const call = (await model.calls.take()).say("One, ");
  await tab.shows(MESSAGES, "Count", "One,");
  await server.stop("SIGKILL");
  await tab.shows(STATUS, "Offline");
  call.say("two, ");
  await server.start();
  call.say("three.").finish();
  await tab.shows(MESSAGES, "Count", "One, two, three.");
  await tab.shows(STATUS, "Live");
  expect(texts(await server.messages(id))).toEqual(["Count", "One, two, three."]);
});

/** The model answers, and then the screen and the server hold the prompt and the answer, once each. */
async function expectAnsweredOnce({ tab, server, model }, id, prompt) {
  (await model.calls.take()).say("Got it").finish();
  await tab.shows(MESSAGES, prompt, "Got it");
  await tab.shows(UNSENT);
  await tab.reload();
  await tab.shows(STATUS, "Live");
  await tab.shows(`${MESSAGES}, ${UNSENT}`, prompt, "Got it");
  expect([texts(await server.messages(id)), (await server.turns(id)).length]).toEqual([[prompt, "Got it"], 1]);
}

test("a prompt typed offline survives a reload, and is sent once", async ({ tab, server, model }) => {
  const id = await server.create({ agent: "model" });
  await tab.open(id);
  await tab.goOffline();
  await tab.send("Typed in a tunnel");
  await tab.shows(UNSENT, "It will be sent when you are back online");
  await tab.reload();
  await tab.shows(UNSENT, "Typed in a tunnel");
  await tab.comeBack();
  await expectAnsweredOnce({ tab, server, model }, id, "Typed in a tunnel");
});

test("a prompt whose reply is lost is not sent twice", async ({ tab, server, network, model }) => {
  const id = await server.create({ agent: "model" });
  await tab.open(id);
  network.tamper = () => null;
  network.losingReplies = / \/api\//;
  await tab.send("Only once");
  await expect.poll(() => promptsIn(server, id)).toEqual(["Only once"]);
  await tab.goOffline();
  await tab.shows(UNSENT, "Only once");
  await tab.comeBack();
  await expectAnsweredOnce({ tab, server, model }, id, "Only once");
});

test("two tabs show one outbox, and send its prompt once between them", async ({ tab, server, model }) => {
  const id = await server.create({ agent: "model" });
  await tab.open(id);
  await tab.openTab();
  await tab.open(id);
  await tab.goOffline();
  await tab.send("From the second tab");
  await tab.shows(UNSENT, "From the second tab");
  await tab.comeBack();
  await expectAnsweredOnce({ tab, server, model }, id, "From the second tab");
  await tab.goOffline();
  await tab.send("Left behind");
  await tab.shows(UNSENT, "Left behind");

  await tab.closeTab();
  await tab.shows(UNSENT, "Left behind");
  await tab.comeBack();
  (await model.calls.take()).say("Found it").finish();
  await tab.shows(`${MESSAGES}, ${UNSENT}`, "From the second tab", "Got it", "Left behind", "Found it");
  expect(await promptsIn(server, id)).toEqual(["From the second tab", "Left behind"]);
});

test("opened with no network, it shows the device's copy as stale, and recovers", async ({ tab, server, network }) => {
  const id = await server.create();
  await server.write(id, ...numbered(2), reply("last", "The last words"));
  await tab.open(id);
  await untilStored(tab, "The last words");
  await expect.poll(() => tab.evaluate(() => Boolean(navigator.serviceWorker.controller))).toBe(true);
  await tab.leave();
  network.cut();
  network.losingReplies = /./;
  await server.write(id, remove("m1"), put("m3", "Added meanwhile"));

  // An address that the browser's own cache has never seen, so that only the worker can answer it.
  await tab.goto(`/c/${id}?cold`);
  await tab.shows(MESSAGES, "message 1", "message 2", "The last words");
  await tab.shows(STATUS, "Offline");
  await tab.shows("main:has([data-stale])", "Saved on this device");
  await tab.comeBack();
  await tab.shows(MESSAGES, "message 2", "The last words", "Added meanwhile");
  await tab.shows(STATUS, "Live");
  await tab.shows("[data-stale]");
});

test("a page that was left while it wrote to the device does not hold up the next", async ({ tab, server, model }) => {
  const id = await server.create({ agent: "model" });
  await tab.open(id);
  await tab.evaluate(() => {
    const begin = IDBDatabase.prototype.transaction;
    IDBDatabase.prototype.transaction = function (...args) {
      const transaction = begin.apply(this, args);
      const keepOpen = () => {
        window.isWriting = true;
        transaction.objectStore("conversations").count().onsuccess = keepOpen;
      };
      if (transaction.mode === "readwrite" && transaction.objectStoreNames.contains("conversations")) keepOpen();
      return transaction;
    };
  });
  await server.write(id, put("m1", "Being saved"));
  await expect.poll(() => tab.evaluate(() => window.isWriting)).toBe(true);

  await tab.goto(`/c/${id}?next`);
  await tab.shows(MESSAGES, "Being saved");
  await tab.send("Still here");
  (await model.calls.take()).say("Saved too").finish();
  await untilStored(tab, "Saved too");
});

for (const socket of ["open", "silent"]) {
  test(`a panel pages on after a sleep past expiry, with the socket ${socket}`, async ({ tab, server, network }) => {
    const newest = (count) => Array.from({ length: count }, (_, nth) => `message ${70 - nth}`);
    const id = await server.create();
    await server.write(id, ...numbered(70));
    await tab.open(id);
    await tab.openPanel("Prompt history");
    await tab.inPanel(async () => {
      await tab.shows("li", ...newest(20));
      await tab.evaluate(() => document.querySelector("li").classList.add("kept"));
    });
    if (socket === "silent") network.stall();
    await sleepPastExpiry({ tab, server });

    await tab.inPanel(async () => {
      await tab.evaluate(() => document.querySelector("footer").scrollIntoView());
      await tab.shows("li", ...newest(40));
      await server.write(id, put("after", "After waking"));
      await tab.shows("li", "After waking", ...newest(40));
      await tab.shows("li.kept", "message 70");
    });
    await tab.shows(STATUS, "Live");
  });
}
