import { setTimeout as sleep } from "node:timers/promises";
import type { Report } from "../report.ts";
import { sharedNow } from "./clock.ts";
import { compare } from "./comparison.ts";
import { cpuMsOfFamily } from "./cpu.ts";
import type { BySystem } from "./rounds.ts";
import type { Settings } from "./settings.ts";
import { type Stage, withStage } from "./stage.ts";
import { SYSTEMS } from "./systems/index.ts";

const SOCKETS = 5000;
const READERS_EACH = 2;
/** These connect before the first reading, so that what is loaded or compiled once is not counted for each socket. */
const FIRST_SHARE = 0.04;
/** Past a heartbeat, and the closing of idle HTTP connections. */
const SETTLE_MS = 6000;

interface Footprint {
  residentBytes: number;
  heapBytes: number;
}

interface Return {
  ms: number;
  downMs: number;
  readersCpuMs: number;
}

export async function benchSockets(report: Report, settings: Settings): Promise<void> {
  const conversations = Math.ceil((SOCKETS * settings.scale) / READERS_EACH);
  const footprints: BySystem<Footprint[]> = new Map();
  const returns: BySystem<Return[]> = new Map();
  // It is in no target here, and with this many readers its server stops accepting connections.
  for (const name of settings.systems.filter((one) => one !== "durable-streams")) {
    await withStage(name, settings, async (stage) => {
      footprints.set(name, [await connect(stage, conversations)]);
      if (SYSTEMS[name].realClient) returns.set(name, [await restart(stage)]);
      // A token for each conversation shows that every socket really is subscribed.
      const schedule = await stage.schedule({ conversations, tokensPerSecond: 0.5, seconds: 2 });
      await stage.readers.call("collect", (await stage.writer.call("write", schedule)).written);
    });
  }
  for (const [name, [back]] of returns) {
    const wasBusy = back && back.readersCpuMs > (back.ms - back.downMs) * 0.9;
    if (wasBusy) report.note(`The one process that runs all the clients of ${name} may have been the limit.`);
  }
  compare(report, footprints, {
    name: "Memory per socket",
    unit: "KiB",
    of: ({ residentBytes }) => residentBytes / 1024,
    peer: "socket.io",
    target: { atMost: 1 },
  });
  compare(report, footprints, {
    name: "Heap and buffers of that",
    unit: "KiB",
    of: ({ heapBytes }) => heapBytes / 1024,
  });
  compare(report, returns, {
    name: "All live after a restart",
    unit: "s",
    of: ({ ms }) => ms / 1000,
    target: { atMost: 10 },
  });
  compare(report, returns, { name: "The server's stop and start", unit: "s", of: ({ downMs }) => downMs / 1000 });
  compare(report, returns, {
    name: "The clients' own CPU meanwhile",
    unit: "s",
    of: ({ readersCpuMs }) => readersCpuMs / 1000,
  });
}

async function connect(stage: Stage, conversations: number): Promise<Footprint> {
  const first = Math.ceil(conversations * FIRST_SHARE);
  await stage.create(conversations);
  await stage.follow(first, READERS_EACH, "realClient");
  await sleep(SETTLE_MS);
  const before = await stage.server.memory();
  await stage.follow(conversations, READERS_EACH, "realClient");
  await sleep(SETTLE_MS);
  const after = await stage.server.memory();
  const added = (conversations - first) * READERS_EACH;
  return {
    residentBytes: (after.rss - before.rss) / added,
    heapBytes: (after.heapUsed + after.external - before.heapUsed - before.external) / added,
  };
}

/** From the signal that stops the server, so its shutdown and its start both count. */
async function restart({ server, readers, writer }: Stage): Promise<Return> {
  const cpuBefore = cpuMsOfFamily(readers.pid);
  const stoppedAt = sharedNow();
  await server.stop();
  const [liveAt, upAt] = await Promise.all([readers.call("untilLiveAgain"), server.start().then(sharedNow)]);
  const readersCpuMs = cpuMsOfFamily(readers.pid) - cpuBefore;
  await writer.call("connect", server.address);
  return { ms: liveAt - stoppedAt, downMs: upAt - stoppedAt, readersCpuMs };
}
