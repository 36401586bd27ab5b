import { systemClock } from "@rejoin/protocol";
import {
  assertNoBackgroundErrors,
  createDatabase,
  isRunning,
  makeScratchFolder,
  removeFolder,
  runSql,
} from "@rejoin/testing";
import { stopAll } from "@rejoin/turns";
import { afterEach, beforeEach, expect, test } from "vitest";
import { startHost, startServerSide } from "./pair.ts";

let url, server, store, terminals, home, conversationId, started;

async function start(options = {}) {
  const environment = { home, env: { PATH: process.env.PATH, HOME: home } };
  started.push(await startHost(server, { clock: systemClock, environment, ...options }));
  return started.at(-1);
}

/** Keeps all that it is sent. */
async function view(paneId) {
  const seen = { text: "", isClosed: false };
  const peer = { send: (text) => (seen.text += text), close: () => (seen.isClosed = true) };
  const { receive } = (await terminals.reach(paneId))(peer);
  return Object.assign(seen, { type: (data) => receive(JSON.stringify({ type: "input", data })) });
}

beforeEach(async () => {
  url = await createDatabase();
  server = await startServerSide({ url, clock: systemClock });
  ({ store } = server);
  terminals = server.hosts.panes;
  await store.settings.set("restorePanes", true);
  home = makeScratchFolder();
  conversationId = (await store.createConversation("owner", { workspace: home })).id;
  started = [];
});
afterEach(async () => {
  for (const { quit } of started) await quit();
  await server.close();
  removeFolder(home);
});

const pins = async () => (await store.panes.list(conversationId)).map(({ id, slot, pin }) => [id, slot, pin]);

test("without the PTY module, it says why and what to do, and keeps the pins", async () => {
  const working = await start();
  const { id } = await terminals.open({ conversationId, pane: "main" });
  await terminals.setPin(conversationId, {}, "vim");
  await working.quit();

  const { row } = await start({ loadPty: () => Promise.reject(new Error("No pty.node\n  at somewhere")) });
  expect(row.facts.panesUnavailable).toMatch(/npm rebuild node-pty.*\(No pty\.node\)$/);
  await expect(terminals.open({ conversationId, pane: "split" })).rejects.toThrow(row.facts.panesUnavailable);
  expect(await pins()).toEqual([[id, "main", "vim"]]);
});

test("a pin that cannot be written changes nothing, and says so", async () => {
  await start();
  const { id } = await terminals.open({ conversationId, pane: "main" });
  await terminals.setPin(conversationId, {}, "old");
  await runSql(url, "alter table panes add check (pin <> 'new')");
  await expect(terminals.setPin(conversationId, {}, "new")).rejects.toMatchObject({ code: "internal_error" });
  expect(assertNoBackgroundErrors).toThrow("violates check constraint");
  expect(await pins()).toEqual([[id, "main", "old"]]);
});

test("another host arms none of this one's pins, and cannot ask about its panes", async () => {
  await start();
  const { id } = await terminals.open({ conversationId, pane: "main" });
  await terminals.setPin(conversationId, {}, "vim");

  const spawned = [];
  const { token } = await server.hosts.pairings.add("laptop");
  const laptop = await server.hosts.pairings.pair(token, "host.laptop");
  const { host } = await start({ id: laptop.id, loadPty: async () => ({ spawn: (...args) => spawned.push(args) }) });
  expect(await host.uplink.call("takePanes", {})).toEqual([]);
  expect(await host.uplink.call("readPane", { paneId: id })).toBeNull();
  await host.uplink.call("closePane", { paneId: id });
  await expect(host.uplink.call("addPane", { conversationId, pane: "split", paneId: "x" })).rejects.toMatchObject({
    code: "forbidden",
  });
  expect([spawned, await pins()]).toEqual([[], [[id, "main", "vim"]]]);
});

test("a viewer that comes while the host is starting does not take the pane from its pin", async () => {
  const before = await start();
  const { id } = await terminals.open({ conversationId, pane: "main" });
  await terminals.setPin(conversationId, {}, "echo pin''ned");
  await before.quit();
  await expect.poll(() => server.hosts.registry.linksHere.size).toBe(0);

  const viewing = server.hosts.links.linked.next().then(() => view(id));
  await start();
  const seen = await viewing;
  await expect.poll(() => seen.text).toContain("pinned");
});

test("a pane that is closed while its host is away is hung up when that is back", async () => {
  const { host, wire } = await start();
  const { id } = await terminals.open({ conversationId, pane: "main" });
  const seen = await view(id);
  wire.cut();
  expect(seen.isClosed).toBe(true);
  await expect(view(id)).rejects.toThrow("desk is not connected.");
  await terminals.close(conversationId, id);
  expect(host.terminals.hasShells).toBe(true);
  await wire.mend();
  await expect.poll(() => host.terminals.hasShells).toBe(false);
});

test("a shell that is left while the server is away closes its pane when that is back", async () => {
  const { host, wire } = await start();
  const { id } = await terminals.open({ conversationId, pane: "main" });
  const viewer = host.terminals.view(id, { send() {}, close() {} });
  await view(id);
  wire.cut();
  viewer.receive(JSON.stringify({ type: "input", data: "exit\r" }));
  await wire.mend();
  await expect.poll(pins).toEqual([]);
});

test("a quit ends a shell's background jobs, and a foreground program that ignores the hangup", async () => {
  const { quit } = await start();
  const { id } = await terminals.open({ conversationId, pane: "main" });
  const seen = await view(id);
  seen.type(`sleep 888 & sh -c "trap '' HUP; echo pids $! \\$\\$ known; exec sleep 999"\r`);
  await expect.poll(() => seen.text).toMatch(/pids \d+ \d+ known/);
  const pids = /pids (\d+) (\d+)/.exec(seen.text).slice(1).map(Number);
  expect(pids.map(isRunning)).toEqual([true, true]);
  await quit();
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});

test("past its limit a host refuses a pane, and says why", async () => {
  await start({ maxPanes: 1 });
  await terminals.open({ conversationId, pane: "main" });
  await expect(terminals.open({ conversationId, pane: "split" })).rejects.toThrow("it runs at most 1");
  expect(await pins()).toHaveLength(1);
});

test("a closed split loses its pin, and one that replaces the main pane keeps its pin and its id", async () => {
  await start();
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
  await start();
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

test("the trash closes both panes, and keeps their pins for when it is restored", async () => {
  await start();
  const access = { conversationId, userId: "owner" };
  const views = [];
  for (const pane of ["main", "split"]) {
    views.push(await view((await terminals.open({ conversationId, pane })).id));
    await terminals.setPin(conversationId, { pane }, `echo ${pane}`);
  }
  await store.trash.add(access, stopAll);
  await expect.poll(() => views.map(({ isClosed }) => isClosed)).toEqual([true, true]);
  await expect(terminals.open({ conversationId, pane: "main" })).rejects.toMatchObject({ reason: "trashed" });

  await store.trash.takeOut(access);
  for (const pane of ["main", "split"])
    expect((await terminals.open({ conversationId, pane })).pin).toBe(`echo ${pane}`);
});
