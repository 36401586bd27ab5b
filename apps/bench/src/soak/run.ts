import { setTimeout as sleep } from "node:timers/promises";
import { DATABASE_AWAY, type TestServer, TestSocket } from "@rejoin/testing";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { until } from "../until.ts";

/** Long enough for a restart on a machine that is busy. */
const STALL_MS = 90_000;
const RETRY_MS = 50;

/** What a gateway logs while the database is dead, and what a host is then told. */
export const EXPECTED_ERRORS = new RegExp(`${DATABASE_AWAY.source}|The database is unavailable`, DATABASE_AWAY.flags);

/** Gives a whole number from 0, below `limit`. */
export type Dice = (limit: number) => number;

export function diceOf(seed: number): Dice {
  const generator = xoroshiro128plus(seed);
  return (limit) => uniformInt(generator, 0, limit - 1);
}

/** Something that Rejoin must never do, as opposed to a failure that a kill explains. */
export class Fault extends Error {}

/** What the writers, the agents, the readers and the killer of one soak share. */
export class Run {
  readonly counts = {
    gatewayKills: 0,
    databaseKills: 0,
    acknowledged: 0,
    resent: 0,
    resumed: 0,
    frames: 0,
    turns: 0,
    tokens: 0,
    permissions: 0,
  };
  readonly faults: string[] = [];
  readonly gateways: TestServer[];
  hasEnded = false;

  constructor(gateways: TestServer[]) {
    this.gateways = gateways;
  }

  /** Tries `attempt` on a gateway after another, until `isDone`, a fault or the run's end. */
  async persist(dice: Dice, isDone: () => boolean, attempt: (gateway: TestServer) => Promise<void>): Promise<void> {
    while (!isDone() && !this.hasEnded) {
      try {
        await attempt(this.gateways[dice(this.gateways.length)] as TestServer);
      } catch (error) {
        if (error instanceof Fault) return void this.faults.push(error.message);
        await sleep(RETRY_MS);
      }
    }
  }

  /** Also returns at a fault, and it is one if `isMet` takes too long. */
  async until(what: string, isMet: () => boolean): Promise<void> {
    const isInTime = await until(() => isMet() || this.faults.length > 0, STALL_MS);
    if (!isInTime) this.faults.push(`Waited ${STALL_MS / 1000} s for ${what}.`);
  }
}

/** Lends `work` a socket. Once that has closed, `work` gets an error frame that may be retried. */
export async function withSocket(gateway: TestServer, work: (socket: TestSocket) => Promise<void>): Promise<void> {
  const socket = await TestSocket.open(gateway.url, { authorization: `Bearer ${gateway.token}` });
  const error = { code: "upstream_failure", message: "The socket has closed.", retryable: true } as const;
  void socket.closed.then(() => socket.frames.push({ type: "error", error }));
  await work(socket).finally(() => socket.ws.terminate());
}
