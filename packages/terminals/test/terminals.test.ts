import { systemClock } from "@rejoin/protocol";
import { Store } from "@rejoin/store";
import {
  assertNoBackgroundErrors,
  createDatabase,
  failTest,
  makeScratchFolder,
  removeFolder,
  runSql,
} from "@rejoin/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { Terminals } from "../src/index.ts";

let url;
let store;
let home;
let conversationId;
let started;

async function start(options = {}, meanwhile = () => {}) {
  const terminals = new Terminals({
    store,
    host: "desk",
    env: { PATH: process.env.PATH, HOME: home },
    loadPty: () => import("node-pty"),
    isRestoreOn: async () => true,
    clock: systemClock,
    onError: failTest,
    ...options,
  });
  started.push(terminals);
  await Promise.all([terminals.start("http://127.0.0.1:9"), meanwhile(terminals)]);
  return terminals;
}

beforeEach(async () => {
  url = await createDatabase();
  store = await Store.open({ location: { url }, clock: systemClock, onError: failTest });
  await store.accounts.ensureUser({ id: "owner", name: "Owner" });
  home = makeScratchFolder();
  conversationId = (await store.createConversation("owner", { workspace: home })).id;
  started = [];
});
afterEach(async () => {
  for (const terminals of started) await terminals.quit();
  await store.close();
  removeFolder(home);
});

const pins = async () => (await store.panes.list(conversationId)).map(({ id, slot, pin }) => [id, slot, pin]);

test("without the PTY module, it says why and what to do, and keeps the pins", async () => {
  const working = await start();
  const { id } = await working.open({ conversationId, pane: "main" });
  await working.setPin(conversationId, {}, "vim");
  await working.quit();

  const terminals = await start({ loadPty: () => Promise.reject(new Error("No pty.node\n  at somewhere")) });
  expect(terminals.unavailable).toMatch(/npm rebuild node-pty.*\(No pty\.node\)$/);
  await expect(terminals.open({ conversationId, pane: "split" })).rejects.toThrow(terminals.unavailable);
  expect(await pins()).toEqual([[id, "main", "vim"]]);
});

test("a pin that cannot be written changes nothing, and says so", async () => {
  const terminals = await start();
  const { id } = await terminals.open({ conversationId, pane: "main" });
  await terminals.setPin(conversationId, {}, "old");
  await runSql(url, "alter table panes add check (pin <> 'new')");
  await expect(terminals.setPin(conversationId, {}, "new")).rejects.toMatchObject({ code: "internal_error" });
  expect(assertNoBackgroundErrors).toThrow("violates check constraint");
  expect(await pins()).toEqual([[id, "main", "old"]]);
});

test("another host arms none of this one's pins, and says where the pane lives", async () => {
  const desk = await start();
  const { id } = await desk.open({ conversationId, pane: "main" });
  await desk.setPin(conversationId, {}, "vim");

  const spawned = [];
  const laptop = await start({ host: "laptop", loadPty: async () => ({ spawn: (...args) => spawned.push(args) }) });
  const frame = await new Promise((send) => laptop.view(id, { send, close() {} }, null));
  expect(JSON.parse(frame)).toEqual({ type: "ended", error: "This pane lives on desk." });
  expect(spawned).toEqual([]);
});

test("a viewer that comes while the server is starting does not take the pane from its pin", async () => {
  const before = await start();
  const { id } = await before.open({ conversationId, pane: "main" });
  await before.setPin(conversationId, {}, "echo pin''ned");
  await before.quit();

  let shown = "";
  const send = (frame) => {
    shown += frame;
  };
  await start({}, (terminals) => terminals.view(id, { send, close() {} }, null));
  await expect.poll(() => shown).toContain("pinned");
});

test("a closed split loses its pin, and one that replaces the main pane keeps its pin and its id", async () => {
  const terminals = await start();
  const open = async (pane, pin) => {
    const { id } = await terminals.open({ conversationId, pane });
    if (pin) await terminals.setPin(conversationId, { pane }, pin);
    return id;
  };
  await expect(open("split")).rejects.toThrow("no main pane");
  const main = await open("main", "of main");
  await terminals.close(conversationId, await open("split", "of the first split"));
  const split = await open("split");
  expect(await pins()).toEqual([
    [main, "main", "of main"],
    [split, "split", null],
  ]);

  await terminals.setPin(conversationId, { paneId: split }, "of the second");
  await terminals.close(conversationId, main);
  expect(await pins()).toEqual([[split, "main", "of the second"]]);
});

test("a pane is named by its id or its place, and never guessed", async () => {
  const terminals = await start();
  const slotOf = async (target) => (await terminals.setPin(conversationId, target, "x")).slot;
  await expect(slotOf({})).rejects.toThrow("no main pane");
  await terminals.open({ conversationId, pane: "main" });
  await expect(slotOf({ pane: "split" })).rejects.toThrow("no split pane");
  const { id } = await terminals.open({ conversationId, pane: "split" });

  expect(await slotOf({ paneId: id, pane: "main" })).toBe("split");
  expect(await slotOf({ paneId: "" })).toBe("main");
  expect(await slotOf({ paneId: "stale", pane: "split" })).toBe("split");
  await expect(slotOf({ paneId: "stale" })).rejects.toThrow('no pane "stale"');
});
