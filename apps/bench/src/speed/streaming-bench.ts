import { availableParallelism } from "node:os";
import type { Report, Target } from "../report.ts";
import { compare } from "./comparison.ts";
import type { Load } from "./load/schedule.ts";
import { type BySystem, inRounds } from "./rounds.ts";
import type { Settings, SystemName } from "./settings.ts";
import { type Outcome, type Stage, withStage } from "./stage.ts";

const FIRST_WARM_UP_SECONDS = 3;
/** Before each round, since the other systems have had the machine meanwhile. */
const WARM_UP_SECONDS = 1;
const SATURATED = 0.9;

const CHATS = { conversations: 200, tokensPerSecond: 50 };
const READERS_OF_A_CHAT = 2;
const CAPACITY_P99_MS = 250;
/** Half the delay that is allowed. At its default of 5 ms, Durable Streams would sync the disk for every token. */
const LINGER_MS = { streams: 50, capacity: CAPACITY_P99_MS / 2 };
/** The search ends when a load that passed and one that failed are this close. */
const CAPACITY_PRECISION = 1.2;
const FIRST_CONVERSATIONS = 40;
/** Few enough that their readers' sockets fit in one process. */
const MOST_CONVERSATIONS = 5120;

/** Their backlogs take long to clear, and they are in no target here, so the run in which one falls behind is its last. */
const DROPPED_IF_BEHIND: SystemName[] = ["durable-streams", "resumable-stream"];
/** These have a database in other processes, whose CPU is reported by itself too. */
const WITH_DATABASE: SystemName[] = ["rejoin", "rejoin-host", "resumable-stream"];

type Shape = Omit<Load, "seconds">;

export async function benchStreams(report: Report, settings: Settings): Promise<void> {
  const outcomes = await stream(report, { ...settings, lingerMs: LINGER_MS.streams }, CHATS, READERS_OF_A_CHAT);
  reportCpu(report, outcomes, { atMost: 1 });
  compare(report, outcomes, {
    name: "CPU per token, with the writer's",
    unit: "µs",
    of: ({ cpuMs, tokens }) => (1000 * (cpuMs.server + cpuMs.database + cpuMs.writer)) / tokens,
    target: { atMost: 1 },
    subjects: ["rejoin-host"],
    peer: "socket.io",
  });
  reportDelays(report, outcomes, { p99: { under: 100 } });
}

export async function benchFanOut(report: Report, settings: Settings): Promise<void> {
  const outcomes = await stream(
    report,
    { ...settings, lingerMs: LINGER_MS.streams },
    { conversations: 1, tokensPerSecond: 500 },
    200,
  );
  reportCpu(report, outcomes, { atMost: 1 / 3 });
  reportDelays(report, outcomes, {});
}

export async function benchQuiet(report: Report, settings: Settings): Promise<void> {
  const load = { conversations: 1, tokensPerSecond: 10, seconds: settings.seconds / 3 };
  const outcomes = await inRounds(settings, {
    async prepare(stage) {
      await stage.follow(1, 1, "lightReader");
      await stage.run({ ...load, tokensPerSecond: 200, seconds: WARM_UP_SECONDS });
    },
    round: (stage) => stage.run(load),
  });
  reportDelays(report, outcomes, { p50: { under: 10 } });
}

export async function benchCapacity(report: Report, settings: Settings): Promise<void> {
  const capacities: BySystem<number[]> = new Map();
  for (const name of settings.systems) {
    const lingering = { ...settings, lingerMs: LINGER_MS.capacity };
    capacities.set(name, [await withStage(name, lingering, (stage) => findCapacity(report, stage, settings))]);
  }
  compare(report, capacities, {
    name: `Most with p99 within ${CAPACITY_P99_MS} ms`,
    unit: "tokens/s",
    of: (conversations) => conversations * CHATS.tokensPerSecond,
    target: { atLeast: 3 },
    peer: "durable-streams",
  });
}

/** The most conversations that keep up. It doubles or halves them until the answer is bracketed, and then bisects. */
async function findCapacity(report: Report, stage: Stage, { seconds }: Settings): Promise<number> {
  const run = async (conversations: number, forSeconds: number): Promise<Outcome> => {
    await stage.follow(conversations, READERS_OF_A_CHAT, "lightReader");
    return stage.run({ ...CHATS, conversations, seconds: forSeconds });
  };
  await run(FIRST_CONVERSATIONS / 4, FIRST_WARM_UP_SECONDS);
  let [passed, failed, limit] = [0, Infinity, ""];
  for (let next = FIRST_CONVERSATIONS; next > passed && next <= MOST_CONVERSATIONS; ) {
    let outcome = await run(next, seconds / 2);
    // New connections are cold, and one stall of the machine should not end the search.
    if (outcome.p99Ms > CAPACITY_P99_MS && !outcome.fellBehind) outcome = await run(next, seconds / 2);
    if (outcome.p99Ms <= CAPACITY_P99_MS) passed = next;
    else [failed, limit] = [next, `p99 was ${outcome.p99Ms.toFixed(0)} ms. ${describeUse(outcome)}`];
    if (failed <= passed * CAPACITY_PRECISION) break;
    if (failed === Infinity) next *= 2;
    else next = Math.floor(passed === 0 ? failed / 2 : Math.sqrt(passed * failed));
  }
  if (limit) report.note(`${stage.name} failed at ${failed} conversations: ${limit}`);
  return passed;
}

async function stream(
  report: Report,
  settings: Settings,
  shape: Shape,
  readersEach: number,
): Promise<BySystem<Outcome[]>> {
  const outcomes = await inRounds<Outcome>(settings, {
    prepare: (stage) => stage.follow(shape.conversations, readersEach, "lightReader"),
    async round(stage, earlier) {
      const isLast = (outcome?: Outcome): boolean =>
        DROPPED_IF_BEHIND.includes(stage.name) && Boolean(outcome?.fellBehind);
      if (isLast(earlier.at(-1))) return null;
      const warmUp = await stage.run({ ...shape, seconds: earlier.length ? WARM_UP_SECONDS : FIRST_WARM_UP_SECONDS });
      return isLast(warmUp) ? warmUp : stage.run({ ...shape, seconds: settings.seconds });
    },
  });
  for (const [name, rounds] of outcomes) {
    const strained = rounds.find((outcome) => outcome.fellBehind || generatorLimit(outcome));
    if (strained) report.note(`${name} ${strained.fellBehind ? "fell behind" : "kept up"}. ${describeUse(strained)}`);
  }
  return outcomes;
}

function generatorLimit({ cpuMs, elapsedMs }: Outcome): string | undefined {
  const generator = cpuMs.writer + cpuMs.readers;
  const total = generator + cpuMs.server + cpuMs.database;
  if (Math.max(cpuMs.writer, cpuMs.readers) > SATURATED * elapsedMs) return "The load generator was the limit.";
  if (total > SATURATED * elapsedMs * availableParallelism() && generator > total / 3) {
    return "The machine was full, much of it with the load generator.";
  }
  return undefined;
}

function describeUse(outcome: Outcome): string {
  const shares = Object.entries(outcome.cpuMs)
    .filter(([, ms]) => ms > 0)
    .map(([part, ms]) => `${part} ${((100 * ms) / outcome.elapsedMs).toFixed(0)}%`);
  return `Of a core: ${shares.join(", ")}. ${generatorLimit(outcome) ?? ""}`;
}

function reportCpu(report: Report, outcomes: BySystem<Outcome[]>, target: Target): void {
  compare(report, outcomes, {
    name: "CPU per token",
    unit: "µs",
    of: ({ cpuMs, tokens }) => (1000 * (cpuMs.server + cpuMs.database)) / tokens,
    target,
    peer: "socket.io",
  });
  compare(report, new Map([...outcomes].filter(([name]) => WITH_DATABASE.includes(name))), {
    name: "The database's part of that",
    unit: "µs",
    of: ({ cpuMs, tokens }) => (1000 * cpuMs.database) / tokens,
  });
  compare(report, outcomes, {
    name: "The load generator's CPU",
    unit: "% of a core",
    of: ({ cpuMs, elapsedMs }) => (100 * (cpuMs.writer + cpuMs.readers)) / elapsedMs,
  });
}

function reportDelays(report: Report, outcomes: BySystem<Outcome[]>, targets: { p50?: Target; p99?: Target }): void {
  compare(report, outcomes, {
    name: "Write to reader, p50",
    unit: "ms",
    of: ({ p50Ms }) => p50Ms,
    target: targets.p50,
  });
  compare(report, outcomes, {
    name: "Write to reader, p99",
    unit: "ms",
    of: ({ p99Ms }) => p99Ms,
    target: targets.p99,
    subjects: ["rejoin", "rejoin-host"],
  });
}
