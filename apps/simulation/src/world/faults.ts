import { GRANT_LIFETIME_S, HEARTBEAT_MS } from "@rejoin/protocol";
import { type Action, keepWriting, scrollPanel } from "./activities.ts";
import { GUEST_ID, PLUGIN_ID, pluginBuiltAt } from "./fixtures.ts";
import type { Stage } from "./stage.ts";
import type { Tab } from "./tab.ts";

const LIFETIME_MS = GRANT_LIFETIME_S * 1000;

/** Schedules the end of a fault, with writes to miss until then. */
function lasting(stage: Stage, longestMs: number, label: string, end: () => void): void {
  const ms = stage.world.random.between(200, longestMs);
  keepWriting(stage, 3, ms);
  stage.later(ms, label, end);
}

/** Every device sleeps at once, since the minutes are skipped for the whole world. */
function sleep(stage: Stage): void {
  const { scheduler, random } = stage.world;
  const sleepers = stage.tabs.filter(({ hardware }) => !hardware.asleep);
  for (const { hardware, link } of sleepers) {
    hardware.sleep();
    random.pick([() => link?.silence(), () => link?.drop(), () => {}, () => {}])();
  }
  lasting(stage, 1500, "the devices wake", () => {
    const sleptMs = LIFETIME_MS + random.between(-20_000, 120_000);
    scheduler.skippedMs += sleptMs;
    for (const tab of sleepers) {
      const { hardware } = tab;
      const clockStopped = random.chance(0.4);
      scheduler.note(`${hardware.name} slept ${sleptMs} ms${clockStopped ? ", with its clock stopped" : ""}`);
      if (clockStopped) hardware.clockErrorMs -= sleptMs;
      hardware.wake();
      if (random.chance(0.5)) scrollPanel(stage, tab);
      if (random.chance(0.7)) hardware.signalWake();
    }
  });
}

/** Leaves tokens due for renewal. The panel is scrolled while that is in flight, and again afterwards. */
function age(stage: Stage): void {
  const { scheduler, random } = stage.world;
  // A view that is recovering would miss its renewal, and the next five minutes would then be one more expiry.
  if (stage.tabs.some(({ panel }) => panel?.feeds.some((feed) => panel.scope.statusOf(feed).loading))) return;
  scheduler.skippedMs += LIFETIME_MS * 0.55;
  for (const tab of stage.tabs) {
    tab.hardware.signalWake();
    const stopWaiting = tab.wiretap.requests.add(({ kind }) => {
      if (kind !== "renewal") return;
      stopWaiting();
      for (const ms of [0, random.between(300, 3000)]) stage.later(ms, null, () => scrollPanel(stage, tab));
    });
    scheduler.after(HEARTBEAT_MS, null, stopWaiting);
  }
}

/** Requests go to a server for which the other's tokens have always expired. */
function skewClock(stage: Stage, tab: Tab): void {
  const { hardware, link } = tab;
  const server = stage.cluster.servers.find((one) => one !== link?.server);
  if (server?.clockErrorMs !== 0) return;
  server.clockErrorMs = LIFETIME_MS + 60_000;
  hardware.requestsGoTo = server;
  scrollPanel(stage, tab);
  lasting(stage, 5000, `${server.name}'s clock is set right`, () => {
    server.clockErrorMs = 0;
    hardware.requestsGoTo = null;
  });
}

/** A damaged frame starts a recovery while a page is in flight, and something else goes wrong before it ends. */
function interruptRecovery(stage: Stage, tab: Tab): void {
  const { random, scheduler } = stage.world;
  const { chats, link, hardware, wiretap } = tab;
  const [busy] = stage.writers;
  void chats[0]?.sync.loadOlder();
  link?.damageNextFrame();
  stage.later(random.between(0, 2 * hardware.latencyMs), null, () => busy.write(6));
  const stopWaiting = wiretap.requests.add(({ kind }) => {
    if (kind !== "conversation") return;
    stopWaiting();
    stage.later(random.between(0, random.pick([2 * hardware.latencyMs, 800])), null, () => {
      if (random.chance(0.6)) dropBriefly(stage, tab);
      else if (random.chance(0.7)) tab.link?.damageNextFrame();
      busy.write(4);
    });
  });
  scheduler.after(2000, null, stopWaiting);
}

/** Most often a wake follows, or else the client would spend much of the run backing off. */
function dropBriefly(stage: Stage, { link, hardware }: Tab): void {
  const { random } = stage.world;
  link?.drop();
  if (random.chance(0.7)) stage.later(random.between(5, 300), null, () => hardware.signalWake());
}

async function restoreLater(stage: Stage): Promise<void> {
  const { world, database, cluster } = stage;
  await database.backUp();
  keepWriting(stage, 3, 500);
  stage.later(world.random.between(500, 3000), "the database is restored", async () => {
    await database.restore();
    if (world.random.chance(0.3)) for (const server of cluster.servers) cluster.restart(server, true, 100);
    // Often enough to take the head past where the readers were.
    if (world.random.chance(0.7)) stage.writers[0].write(world.random.between(5, 25));
  });
}

/** Sometimes a reader misses the news that it has lost access, and goes on to read and subscribe. */
function carryOnUnaware(stage: Stage, tab: Tab | undefined): void {
  const link = tab?.link;
  if (!link || stage.world.random.chance(0.4)) return;
  link.silence();
  stage.later(200, null, () => {
    if (!stage.tabs.includes(tab) || tab.hardware.asleep) return;
    void tab.chats[0]?.sync.loadOlder();
    if (stage.world.random.chance(0.5)) scrollPanel(stage, tab);
    link.drop();
  });
}

async function revokeCredential({ owner }: Stage): Promise<void> {
  const { credentials } = await owner.call("listCredentials", {});
  for (const { id } of credentials) await owner.call("revokeCredential", { credentialId: id });
}

async function reloadPlugin({ owner, world }: Stage): Promise<void> {
  if (world.random.chance(0.6)) await owner.call("installPlugin", pluginBuiltAt(world.scheduler.now));
  else for (const enabled of [false, true]) await owner.call("updatePlugin", { pluginId: PLUGIN_ID, enabled });
}

function attempt(request: (stage: Stage) => Promise<unknown>): Action["run"] {
  return (stage) => void stage.attempt(request(stage));
}

export const FAULTS: Action[] = [
  {
    name: "the socket drops",
    weight: 3,
    run(stage, tab) {
      dropBriefly(stage, tab);
      keepWriting(stage, 3, 1000);
    },
  },
  { name: "a recovery is interrupted", weight: 2, run: interruptRecovery },
  { name: "the socket goes silent", weight: 1, run: (_, { link }) => link?.silence() },
  {
    name: "the socket stalls",
    weight: 2,
    run(stage, { link, hardware }) {
      const { random, scheduler } = stage.world;
      link?.stall(random.between(500, 5000), random.pick([["up"], ["down"], ["up", "down"]]));
      keepWriting(stage, 4, 1000);
      if (random.chance(0.3)) scheduler.after(100, null, () => hardware.signalWake());
    },
  },
  {
    name: "the network goes",
    weight: 1.5,
    run(stage, { hardware, link }) {
      hardware.offline = true;
      link?.drop();
      lasting(stage, 4000, `${hardware.name} is back online`, () => {
        hardware.offline = false;
        hardware.signalWake();
      });
    },
  },
  {
    name: "websockets are blocked",
    weight: 1,
    run(stage, { hardware, link }) {
      if (hardware.blocksSockets) return;
      hardware.blocksSockets = true;
      link?.drop();
      // Some networks never let one through, and their readers must converge all the same.
      if (stage.world.random.chance(0.5)) return;
      lasting(stage, 20_000, `${hardware.name}'s websockets get through`, () => {
        hardware.blocksSockets = false;
      });
    },
  },
  {
    name: "some requests fail",
    weight: 1.5,
    run(stage, tab) {
      const { hardware } = tab;
      scrollPanel(stage, tab);
      hardware.failingPaths = stage.world.random.pick([/turns$/, /messages$/, /./]);
      lasting(stage, 12_000, `${hardware.name}'s requests work again`, () => {
        hardware.failingPaths = null;
      });
    },
  },
  { name: "a sleep past expiry", weight: 2.5, run: sleep },
  { name: "five minutes pass", weight: 1.5, run: age },
  { name: "a server's clock runs ahead", weight: 0.5, run: skewClock },
  {
    name: "a server restarts",
    weight: 1.5,
    run(stage) {
      const { random } = stage.world;
      stage.cluster.restart(random.pick(stage.cluster.servers), random.chance(0.5), random.between(50, 2000));
      keepWriting(stage, 2, 1000);
    },
  },
  { name: "a backup is taken", weight: 1, run: restoreLater },
  {
    name: "a share is revoked",
    weight: 1,
    run(stage) {
      const writer = stage.pickWriter();
      writer.share(false);
      carryOnUnaware(
        stage,
        stage.tabs.find(({ account }) => account.userId === GUEST_ID),
      );
      if (stage.world.random.chance(0.5)) lasting(stage, 3000, "it is shared again", () => writer.share(true));
    },
  },
  { name: "the guest's credential is revoked", weight: 0.2, run: attempt(revokeCredential) },
  {
    name: "the plugin is reloaded",
    weight: 0.7,
    run(stage, tab) {
      void stage.attempt(reloadPlugin(stage));
      carryOnUnaware(stage, tab);
    },
  },
  {
    name: "a conversation is deleted",
    weight: 0.2,
    run: attempt((stage) =>
      stage.owner.call("deleteConversation", { conversationId: stage.pickWriter().conversationId }),
    ),
  },
];
