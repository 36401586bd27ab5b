import type { TestPostgres, TestServer } from "@rejoin/testing";
import type { Counter } from "./counter.ts";
import type { Reader } from "./reader.ts";
import type { Dice, Run } from "./run.ts";
import type { Writer } from "./writer.ts";

interface Plan {
  kills: number;
  postgres: TestPostgres;
  writers: Writer[];
  readers: Reader[];
  counters: Counter[];
}

/** Kills and restarts, in whole rounds that each have every blow once, in a seeded order. */
export async function killRepeatedly(run: Run, dice: Dice, plan: Plan): Promise<void> {
  const { kills, postgres, writers, readers, counters } = plan;
  const [first, second] = run.gateways as [TestServer, TestServer];
  const round: (TestServer | TestPostgres)[][] = [];

  while ((run.counts.gatewayKills < kills || round.length > 0) && run.faults.length === 0) {
    // Every reader and writer gets through between two blows, so each lands on a system that is under load.
    const positions = readers.map(({ position }) => position);
    await run.until("reads to resume", () => readers.every((reader, at) => reader.position !== positions[at]));
    const targets = writers.map(({ acknowledged }) => acknowledged + 1 + dice(20));
    await run.until("writes to resume", () => writers.every((writer, at) => writer.acknowledged >= (targets[at] ?? 0)));
    await run.until("every agent to be answering", () => counters.every(({ isAnswering }) => isAnswering));

    if (round.length === 0) round.push([first], [second], [postgres], [first, second], [postgres, first]);
    const victims = round.splice(dice(round.length), 1).flat();
    const gateways = run.gateways.filter((gateway) => victims.includes(gateway));
    const hitsDatabase = victims.includes(postgres);
    await Promise.all([hitsDatabase && postgres.kill(), ...gateways.map((gateway) => killGateway(run, gateway))]);
    run.counts.databaseKills += Number(hitsDatabase);
    run.counts.gatewayKills += gateways.length;

    if (hitsDatabase && !(await postgres.start())) run.faults.push("PostgreSQL was stopped cleanly, and not killed.");
    await Promise.all(gateways.map((gateway) => gateway.start()));
  }
}

export async function killGateway(run: Run, gateway: TestServer): Promise<void> {
  const exitCode = await gateway.stop("SIGKILL");
  if (typeof exitCode === "number") run.faults.push(`A gateway had ended by itself:\n${gateway.log.slice(-2000)}`);
  gateway.log = "";
}
