import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { TestHost, TestViewer } from "@rejoin/testing";
import { cpuTimeOf, IDLE_SETTLE_MS, mebibytesOf, sampleDuring } from "../measure.ts";
import type { Report } from "../report.ts";
import { openPane, type Rig, withRig } from "./rig.ts";

const WINDOW_MS = 60_000;
const TOKENS = 1000;

export function benchIdleHost(report: Report): Promise<void> {
  return withRig(async (rig) => {
    const paired = await TestHost.add(rig.server, "paired");
    try {
      const pids = { "The local host": rig.server.hostPid, "A paired host": paired.child?.pid };
      await measure(report, pids, "new");
      for (const hostId of [undefined, paired.id]) await use(rig, hostId);
      await measure(report, pids, "after a turn and a pane");
    } finally {
      await paired.destroy();
    }
  });
}

async function measure(report: Report, pids: Record<string, number | undefined>, when: string): Promise<void> {
  await sleep(IDLE_SETTLE_MS);
  const watch = async ([name, pid]: [string, number | undefined]): Promise<void> => {
    assert.ok(pid, `${name} is not running.`);
    const before = await cpuTimeOf(pid);
    const memory = await sampleDuring(sleep(WINDOW_MS), 5000, () => mebibytesOf(pid));
    const share = ((await cpuTimeOf(pid)) - before) / WINDOW_MS;
    report.figure(`${name}, ${when}: resident`, Math.max(...memory), "MiB", { under: 80 });
    report.figure(`${name}, ${when}: CPU`, 100 * share, "% of a core", { under: 0.5 });
  };
  await Promise.all(Object.entries(pids).map(watch));
}

/** The agent and the shell are left running, as they would be. They are processes of their own, and are not counted. */
async function use({ server, beginTurn }: Rig, hostId?: string): Promise<void> {
  const { conversationId, agent } = await beginTurn(hostId);
  for (let count = 0; count < TOKENS; count++) await sleep(5, agent.say("word "));
  agent.finish();
  const viewer = await TestViewer.open(server, await openPane(server, conversationId));
  await viewer.run("seq 100");
  viewer.close();
  while ((await server.turns(conversationId))[0]?.status === "running") await sleep(100);
}
