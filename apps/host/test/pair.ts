// A server's side and a host in one process, joined by a socket in memory, so that a test can drive their clock.
import { join } from "node:path";
import { Backups, Importers } from "@rejoin/backups";
import { Hosts } from "@rejoin/hosts";
import { Store } from "@rejoin/store";
import { failTest } from "@rejoin/testing";
import { AgentSettings } from "@rejoin/turns";
import { expect } from "vitest";
import { Host } from "../src/index.ts";

/** All of a server but its HTTP and its gateway. */
export async function startServerSide({ url, clock, name = "desk", model = null, onError = failTest }) {
  const store = await Store.open({ location: { url }, clock, onError });
  await store.accounts.ensureUser({ id: "owner", name: "Owner" });
  const common = { store, clock, onError };
  const backups = await Backups.open({ ...common, ownerId: "owner" });
  const importers = new Importers({ ...common, backups });
  const agents = new AgentSettings({ ...common, fromEnvironment: model });
  const local = { id: name, name, key: `host.${name}`, workspace: "/" };
  backups.start();
  const hosts = await Hosts.open({ ...common, agents, backups, importers, local, currentBuild: () => "" });
  let closing;
  async function close() {
    await hosts.close();
    agents.models.close();
    await Promise.all([importers.close(), backups.close()]);
    await store.close();
  }
  return { store, backups, importers, agents, hosts, queue: hosts.turns, close: () => (closing ??= close()) };
}

/** Resolves once it is linked. It dials whichever server side `wire.server` is then. */
export async function startHost(server, { clock, environment, onError = failTest, ...options }) {
  const row = await server.hosts.registry.get(options.id);
  let wake;
  let cut = () => {};
  const wire = {
    server,
    /** Nothing gets through until `mend`. */
    cut() {
      wire.server = null;
      cut();
    },
    async mend(next = server) {
      wire.server = next;
      wake();
      await expect.poll(() => next.hosts.registry.isLinkedHere(row.id) && host.uplink.orders).toBeTruthy();
    },
    /** Says which frames to the host are lost, and with them the socket. */
    loses: () => false,
  };

  function openSocket() {
    const events = new EventTarget();
    const tell = (type, fields) => events.dispatchEvent(Object.assign(new Event(type), fields));
    let link;
    let isOpen = true;
    // A heartbeat is answered at once, or a test that moved the clock by minutes would look like a silent link.
    const carry = (text, arrive) =>
      /^.{9}(heartbeat|ping)"/.test(text) ? isOpen && arrive() : setImmediate(() => isOpen && arrive());
    const close = (code = 1006) => {
      if (!isOpen) return;
      isOpen = false;
      link?.end();
      tell("close", { code });
    };
    const peer = {
      receivedBytes: 0,
      send: (data) => carry(data, () => (wire.loses(JSON.parse(data)) ? wire.cut() : tell("message", { data }))),
      close: (code) => setImmediate(close, code),
    };
    cut = close;
    setImmediate(() => {
      if (!wire.server || !isOpen) return close();
      link = wire.server.hosts.links.accept(row, peer);
      tell("open");
    });
    return {
      addEventListener: (type, listener) => events.addEventListener(type, listener),
      close: () => setImmediate(close),
      send: (text) =>
        carry(text, () => {
          peer.receivedBytes += text.length;
          link.receive(text);
        }),
    };
  }

  const watchWakes = (onWake) => {
    wake = onWake;
    return () => {};
  };
  const host = await Host.start({
    platform: { clock, random: Math.random, openSocket, watchWakes },
    ...{ environment, onError, build: "", variables: "", maxAgents: 8, maxPanes: 8 },
    dataDir: environment.home,
    spoolFolder: join(environment.home, "spool"),
    serverUrl: () => "http://127.0.0.1:9",
    loadPty: () => import("node-pty"),
    ...options,
  });
  await expect
    .poll(() => server.hosts.registry.isLinkedHere(row.id) && host.uplink.orders, { interval: 2 })
    .toBeTruthy();
  let quitting;
  return { host, wire, row: server.hosts.registry.find(row.id), quit: () => (quitting ??= host.quit()) };
}
