import { RejoinError } from "@rejoin/protocol";
import { overlap } from "./paths.ts";

export interface WorkingTurn {
  checkpointId: string;
  folder: string;
  /** Another turn has worked in the same files meanwhile. */
  isMixed: boolean;
  ended: Promise<void>;
}

/** Keeps turns and restores apart. A folder shares its files with those inside it and around it. */
export class Activity {
  readonly #turns = new Set<WorkingTurn>();
  readonly #restores = new Set<{ folder: string; ended: Promise<unknown> }>();

  get isRestoring(): boolean {
    return this.#restores.size > 0;
  }

  findTurn(checkpointId: string): WorkingTurn | undefined {
    return [...this.#turns].find((turn) => turn.checkpointId === checkpointId);
  }

  /**
   * Keeps restores out of the folder until `leave` is called. It first waits for any restore that is under way there.
   */
  async enter(checkpointId: string, folder: string): Promise<{ turn: WorkingTurn; leave(): void }> {
    let onEnded = (): void => {};
    const ended = new Promise<void>((resolve) => {
      onEnded = resolve;
    });
    const others = [...this.#turns].filter((other) => overlap(other.folder, folder));
    const turn = { checkpointId, folder, ended, isMixed: others.length > 0 };
    for (const other of others) other.isMixed = true;
    this.#turns.add(turn);
    await Promise.allSettled([...this.#restores].flatMap((one) => (overlap(one.folder, folder) ? [one.ended] : [])));
    const leave = (): void => {
      this.#turns.delete(turn);
      onEnded();
    };
    return { turn, leave };
  }

  assertIdle(folder: string): void {
    if (![...this.#turns].some((turn) => overlap(turn.folder, folder))) return;
    const message = "An agent is working in that folder. Stop it, or wait until it has finished.";
    throw new RejoinError("conflict", message, { reason: "working" });
  }

  async restoring<Result>(folder: string, work: () => Promise<Result>): Promise<Result> {
    this.assertIdle(folder);
    const restore = { folder, ended: work() };
    this.#restores.add(restore);
    return restore.ended.finally(() => this.#restores.delete(restore));
  }
}
