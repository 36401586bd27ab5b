import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { Clock } from "@rejoin/protocol";
import { agentRoots, type Environment } from "@rejoin/transcripts";
import pLimit, { type LimitFunction } from "p-limit";
import { LIMITS, type Limits, NoCheckpoint } from "./limits.ts";
import { contains } from "./paths.ts";
import { type Checkpoint, Shadow } from "./shadow.ts";
import { Spans } from "./spans.ts";
import type { TakeOptions } from "./take.ts";
import { Taker } from "./taker.ts";

export interface ShelfOptions {
  dataDir: string;
  environment: Environment;
  clock: Clock;
  /** `take-program.ts`, bundled, which the build supplies. Without it, even a large folder is read in this process. */
  takeProgram?: string;
  checkpointLimits?: Partial<Limits>;
  onError(error: unknown): void;
}

/** All of a host's checkpoints on disk: a shadow for each folder, and the spans that name what is in them. */
export class Shelf {
  readonly spans: Spans;
  readonly limits: Limits;
  readonly clock: Clock;
  readonly shadowsFolder: string;
  /** The folders that have had a checkpoint since they were last pruned. */
  readonly grown = new Set<string>();
  readonly #dataDir: string;
  readonly #takeOptions: TakeOptions;
  readonly #takeProgram: string | undefined;
  /** By git directory. */
  readonly #queues = new Map<string, LimitFunction>();

  constructor({ dataDir, environment, clock, checkpointLimits, takeProgram, onError }: ShelfOptions) {
    const { PATH, XDG_CONFIG_HOME } = environment.env;
    this.#takeProgram = takeProgram;
    this.#dataDir = realPathOf(dataDir);
    this.spans = new Spans(join(this.#dataDir, "checkpoints", "spans"), onError);
    this.shadowsFolder = join(this.#dataDir, "checkpoints", "folders");
    this.limits = { ...LIMITS, ...checkpointLimits };
    this.clock = clock;
    this.#takeOptions = {
      limits: this.limits,
      environment: { env: { PATH, XDG_CONFIG_HOME }, home: realPathOf(environment.home) },
      privateFolders: [this.#dataDir, ...agentRoots(environment).map(({ dir }) => realPathOf(dir))],
    };
  }

  shadowOf(folder: string): Shadow {
    return new Shadow(this.shadowsFolder, folder, this.#takeOptions.environment.env.PATH);
  }

  /**
   * Runs `work` while nothing else uses the shadow. `work` must save a span for any checkpoint that pruning is to keep.
   */
  alone<Result>({ gitDir }: Pick<Shadow, "gitDir">, work: () => Promise<Result>): Promise<Result> {
    const queue = this.#queues.get(gitDir) ?? pLimit(1);
    this.#queues.set(gitDir, queue);
    return queue(work);
  }

  /** Call it within `alone`. */
  async take(shadow: Shadow, signal?: AbortSignal, given?: Taker): Promise<Checkpoint> {
    const { folder } = shadow;
    if (folder === this.#dataDir || contains(join(this.#dataDir, "checkpoints"), folder))
      throw new NoCheckpoint("The folder is Rejoin's own.");
    // Its spans are of the folder that was there, and not of wherever a link now leads.
    if (realPathOf(folder) !== folder) throw new NoCheckpoint("The folder has been replaced by a link.");
    this.grown.add(folder);
    const taker = given ?? this.newTaker();
    try {
      return await taker.take(shadow, this.#takeOptions, signal ?? AbortSignal.timeout(this.limits.patienceMs));
    } finally {
      if (!given) taker.close();
    }
  }

  /** For a caller that takes several, and then closes it. */
  newTaker(): Taker {
    return new Taker(this.#takeProgram);
  }

  /** Why a checkpoint failed. Only `cause` can name a file. */
  explain(error: unknown): { reason: string; cause?: string } {
    const { name, message } = error as Error;
    if (error instanceof NoCheckpoint) return { reason: message };
    if (name === "TimeoutError")
      return { reason: `Reading the folder took more than ${this.limits.patienceMs / 1000} seconds.` };
    if (/ENOSPC|No space left/.test(message)) return { reason: "The machine's disk is full." };
    return { reason: "The folder could not be read or stored.", cause: message };
  }
}

export function realPathOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}
