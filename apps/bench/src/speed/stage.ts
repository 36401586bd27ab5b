import { setTimeout as sleep } from "node:timers/promises";
import { sharedNow } from "./clock.ts";
import { cpuMsOfFamily } from "./cpu.ts";
import type { ReaderKind, ReadersApi } from "./load/readers-process.ts";
import { type Remote, startRemote } from "./load/remote.ts";
import type { Load, Schedule } from "./load/schedule.ts";
import { conversationIdOf } from "./load/tokens.ts";
import type { WriterApi } from "./load/writer-process.ts";
import type { Settings, SystemName } from "./settings.ts";
import { SYSTEMS } from "./systems/index.ts";
import type { Server } from "./systems/system.ts";

/** Time for the writer and the readers to be told of a schedule before it starts. */
const LEAD_MS = 50;
/** Once a token is this late the writer stops, or a system that cannot keep up would take minutes to finish. */
const HOPELESS_DELAY_MS = 2000;
const WATCH_MS = 250;
const CREATING_AT_ONCE = 25;

export type CpuMs = Record<"server" | "database" | "writer" | "readers", number>;

export interface Outcome {
  tokens: number;
  /** From the start of the schedule until every reader held every token. So is `cpuMs`. */
  elapsedMs: number;
  cpuMs: CpuMs;
  p50Ms: number;
  p99Ms: number;
  fellBehind: boolean;
}

/** One system's server, with one process that writes to it and one that reads from it. */
export class Stage {
  readonly name: SystemName;
  readonly server: Server;
  readonly writer: Remote<WriterApi>;
  readonly readers: Remote<ReadersApi>;
  #created = 0;
  #followed = 0;

  constructor(name: SystemName, server: Server) {
    this.name = name;
    this.server = server;
    this.writer = startRemote(new URL("load/writer-process.ts", import.meta.url), [name]);
    this.readers = startRemote(new URL("load/readers-process.ts", import.meta.url), [name]);
  }

  /** Sees that there are this many conversations. */
  async create(conversations: number): Promise<void> {
    const createNext = async (): Promise<void> => {
      while (this.#created < conversations) await this.server.create(conversationIdOf(this.#created++));
    };
    await Promise.all(Array.from({ length: CREATING_AT_ONCE }, createNext));
  }

  /** Sees that there are this many conversations with readers. */
  async follow(conversations: number, readersEach: number, kind: ReaderKind): Promise<void> {
    await this.create(conversations);
    const added: number[] = [];
    for (; this.#followed < conversations; this.#followed++) added.push(...Array(readersEach).fill(this.#followed));
    await this.readers.call("add", this.server.address, kind, added);
  }

  async schedule(load: Load): Promise<Schedule> {
    const schedule = { ...load, startsAt: sharedNow() + LEAD_MS };
    await this.readers.call("expect", schedule);
    return schedule;
  }

  /** Rejects unless every reader gets every token, once and in order. */
  async run(load: Load): Promise<Outcome> {
    const before = this.#cpuMs();
    const schedule = await this.schedule(load);
    const writing = this.writer.call("write", schedule);
    let fellBehind = false;
    while (!fellBehind && !(await Promise.race([writing, sleep(WATCH_MS)]))) {
      fellBehind = (await this.readers.call("worstDelayMs")) > HOPELESS_DELAY_MS;
    }
    if (fellBehind) await this.writer.call("cutShort");
    const { tokens, written } = await writing;
    const { p50Ms, p99Ms } = await this.readers.call("collect", written);
    const elapsedMs = sharedNow() - schedule.startsAt;
    const cpuMs = this.#cpuMs();
    for (const part of Object.keys(cpuMs) as (keyof CpuMs)[]) cpuMs[part] -= before[part];
    return { tokens, elapsedMs, cpuMs, p50Ms, p99Ms, fellBehind };
  }

  async destroy(): Promise<void> {
    await Promise.all([this.writer.end(), this.readers.end()]);
    await this.server.destroy();
  }

  #cpuMs(): CpuMs {
    return { ...this.server.cpuMs(), writer: cpuMsOfFamily(this.writer.pid), readers: cpuMsOfFamily(this.readers.pid) };
  }
}

export async function withStage<Result>(
  name: SystemName,
  settings: Settings,
  work: (stage: Stage) => Promise<Result>,
): Promise<Result> {
  const stage = new Stage(name, await SYSTEMS[name].launch(settings));
  try {
    await stage.writer.call("connect", stage.server.address, settings);
    return await work(stage);
  } finally {
    await stage.destroy();
  }
}
