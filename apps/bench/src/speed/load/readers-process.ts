import assert from "node:assert/strict";
import { createHistogram } from "node:perf_hooks";
import { until } from "../../until.ts";
import { sharedNow } from "../clock.ts";
import type { SystemName } from "../settings.ts";
import { SYSTEMS } from "../systems/index.ts";
import type { Address } from "../systems/system.ts";
import { Network } from "./network.ts";
import { serveRemote } from "./remote.ts";
import { dueAt, type Schedule } from "./schedule.ts";
import { TokenCheck } from "./token-check.ts";
import { conversationIdOf } from "./tokens.ts";

/** Tokens that have not come after this long a silence are lost. It is longer than any client's backoff here. */
const SILENCE_MS = 30_000;
const CONNECT_PATIENCE_MS = 90_000;
const CONNECTING_AT_ONCE = 50;

export type ReaderKind = "lightReader" | "realClient";

interface Reader {
  check: TokenCheck;
  /** What it held when the schedule began. */
  countAtStart: number;
  liveAt?: number;
}

const system = SYSTEMS[process.argv[2] as SystemName];
const network = new Network();
const readers: Reader[] = [];
const delaysUs = createHistogram();
let schedule: Schedule | undefined;
let lastArrivalAt = 0;

function receive({ check, countAtStart }: Reader, text: string): void {
  const first = check.count;
  check.receive(text);
  if (!schedule || check.count === first) return;
  lastArrivalAt = sharedNow();
  for (let index = first; index < check.count; index++) {
    delaysUs.record(Math.ceil(1000 * (lastArrivalAt - dueAt(schedule, check.conversation, index - countAtStart))));
  }
}

async function untilAllLive(): Promise<void> {
  const allAreLive = await until(() => readers.every(({ liveAt }) => liveAt), CONNECT_PATIENCE_MS);
  assert(allAreLive, `${readers.filter(({ liveAt }) => !liveAt).length} readers did not become live.`);
}

const api = {
  /** Adds a reader, on a connection of its own, for each entry. */
  async add(address: Address, kind: ReaderKind, conversations: number[]): Promise<void> {
    const read = system[kind] ?? system.lightReader;
    for (const conversation of conversations) {
      const reader: Reader = { check: new TokenCheck(conversation), countAtStart: 0 };
      read(address, conversationIdOf(conversation), {
        onText: (text) => receive(reader, text),
        onLive() {
          reader.liveAt ??= sharedNow();
        },
      });
      if (readers.push(reader) % CONNECTING_AT_ONCE === 0) await untilAllLive();
    }
    await untilAllLive();
  },

  expect(next: Schedule): void {
    schedule = next;
    delaysUs.reset();
    for (const reader of readers) reader.countAtStart = reader.check.count;
  },

  worstDelayMs: (): number => delaysUs.max / 1000,

  /** Waits until each reader holds exactly what was written to its conversation. */
  async collect(written: number[]): Promise<{ p50Ms: number; p99Ms: number; lastArrivalAt: number }> {
    const calledAt = sharedNow();
    const allHaveCome = (): boolean => readers.every(({ check }) => check.count >= (written[check.conversation] ?? 0));
    await until(() => allHaveCome() || sharedNow() - Math.max(calledAt, lastArrivalAt) > SILENCE_MS, Infinity);
    for (const { check } of readers) check.assertHolds(written[check.conversation] ?? 0);
    return { p50Ms: delaysUs.percentile(50) / 1000, p99Ms: delaysUs.percentile(99) / 1000, lastArrivalAt };
  },

  /** For when the server is down. Gives the time by which every reader had been live again. */
  async untilLiveAgain(): Promise<number> {
    for (const reader of readers) reader.liveAt = undefined;
    await untilAllLive();
    return Math.max(...readers.map(({ liveAt = 0 }) => liveAt));
  },

  cutNetwork: (): void => network.cut(),
  restoreNetwork: (): void => network.restore(),
  traffic: (): { firstAttemptAt?: number; bytes: number } => ({
    firstAttemptAt: network.firstAttemptAt,
    bytes: network.bytes,
  }),
};

export type ReadersApi = typeof api;
serveRemote(api);
