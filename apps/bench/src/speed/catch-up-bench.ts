import assert from "node:assert/strict";
import type { Report } from "../report.ts";
import { compare } from "./comparison.ts";
import { inRounds } from "./rounds.ts";
import type { Settings } from "./settings.ts";
import type { Stage } from "./stage.ts";
import { SYSTEMS } from "./systems/index.ts";

const MISSED = { conversations: 1, tokensPerSecond: 10_000, seconds: 1 };

interface CatchUp {
  ms: number;
  bytes: number;
}

export async function benchCatchUp(report: Report, settings: Settings): Promise<void> {
  const systems = settings.systems.filter((name) => SYSTEMS[name].realClient);
  const results = await inRounds<CatchUp>(
    { ...settings, systems },
    {
      async prepare(stage) {
        await stage.follow(1, 1, "realClient");
        // Socket.IO recovers only a client that has had an event.
        await stage.run({ conversations: 1, tokensPerSecond: 200, seconds: 1 });
        await missAndCatchUp(stage);
      },
      round: missAndCatchUp,
    },
  );
  const peer = "socket.io";
  compare(report, results, {
    name: "Time to catch up",
    unit: "ms",
    of: ({ ms }) => ms,
    peer,
    target: { atMost: 1 / 15 },
  });
  compare(report, results, {
    name: "Bytes to catch up",
    unit: "KB",
    of: ({ bytes }) => bytes / 1000,
    peer,
    target: { atMost: 0.2 },
  });
}

/** The time runs from the client's first attempt on a working network, so it leaves out the wait of its backoff. */
async function missAndCatchUp(stage: Stage): Promise<CatchUp> {
  await stage.readers.call("cutNetwork");
  const { written } = await stage.writer.call("write", await stage.schedule(MISSED));
  await stage.readers.call("restoreNetwork");
  const { lastArrivalAt } = await stage.readers.call("collect", written);
  const { firstAttemptAt, bytes } = await stage.readers.call("traffic");
  assert(firstAttemptAt && firstAttemptAt < lastArrivalAt, "The reader got its tokens without reconnecting.");
  return { ms: lastArrivalAt - firstAttemptAt, bytes };
}
