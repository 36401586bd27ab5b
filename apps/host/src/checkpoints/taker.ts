import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { stat } from "node:fs/promises";
import { dirname } from "node:path";
import { NoCheckpoint, TooManyFiles } from "./limits.ts";
import type { Checkpoint, Shadow } from "./shadow.ts";
import { type TakeOptions, takeCheckpoint } from "./take.ts";

/**
 * A listing or an index of this size has several hundred files. Reading those here costs less than starting a process.
 */
const SMALL_BYTES = 64 * 1024;

export interface TakeRequest {
  shadowsFolder: string;
  folder: string;
  options: TakeOptions;
}
export type TakeReply = { checkpoint: Checkpoint } | { message: string; isForeseen: boolean };

/**
 * Takes checkpoints, one at a time. A process keeps the memory that a long list of files has needed, so a large folder
 * is read by another process, which lasts until `close`.
 */
export class Taker {
  readonly #program: string | undefined;
  #helper: { child: ChildProcess; ended: Promise<Error> } | undefined;

  /** `program` is the text of `take-program.ts`, bundled. */
  constructor(program: string | undefined) {
    this.#program = program;
  }

  async take(shadow: Shadow, options: TakeOptions, signal: AbortSignal): Promise<Checkpoint> {
    if (!this.#program) return takeCheckpoint(shadow, options, signal);
    const index = await stat(shadow.pathOf("index")).catch(() => null);
    try {
      if (!index || index.size <= SMALL_BYTES)
        return await takeCheckpoint(shadow, { ...options, maxListingBytes: SMALL_BYTES }, signal);
    } catch (error) {
      if (!(error instanceof TooManyFiles)) throw error;
    }
    const request = { shadowsFolder: dirname(shadow.gitDir), folder: shadow.folder, options };
    const reply = await this.#ask(this.#program, request, signal);
    if ("checkpoint" in reply) return reply.checkpoint;
    throw reply.isForeseen ? new NoCheckpoint(reply.message) : new Error(reply.message);
  }

  readonly close = (): void => {
    if (this.#helper?.child.connected) this.#helper.child.disconnect();
  };

  /** After an abort it waits for the process to go, so that nothing is still writing to the shadow. */
  async #ask(program: string, request: TakeRequest, signal: AbortSignal): Promise<TakeReply> {
    signal.throwIfAborted();
    if (!this.#helper?.child.connected) this.#helper = start(program);
    const { child, ended } = this.#helper;
    signal.addEventListener("abort", this.close);
    // If it cannot be sent, the process has ended.
    child.send?.(request, () => {});
    const outcome = await Promise.race([new Promise<TakeReply>((resolve) => child.once("message", resolve)), ended]);
    signal.removeEventListener("abort", this.close);
    if (outcome instanceof Error) throw signal.reason ?? outcome;
    return outcome;
  }
}

function start(program: string): { child: ChildProcess; ended: Promise<Error> } {
  const child = spawn(process.execPath, ["--input-type=module"], {
    cwd: "/",
    env: {},
    stdio: ["pipe", "ignore", "ignore", "ipc"],
  });
  // As text, since an upgrade may have replaced any file that it could be loaded from.
  child.stdin?.on("error", () => {}).end(program);
  const ended = once(child, "exit").then(
    ([code, signal]) => new Error(`The process that reads the folder ended with ${code ?? signal}.`),
    (error: Error) => error,
  );
  return { child, ended };
}
