import { type Cancel, type Clock, Listeners } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import pLimit from "p-limit";

/** A clean-up deletes one file after another, and a rewrite can leave its file empty for a moment. */
export const LOSS_QUIET_MS = 5000;
/** However steadily files go on vanishing. */
const LOSS_PATIENCE_MS = 60_000;

interface LossWatchOptions {
  store: Store;
  ownerId: string;
  clock: Clock;
  onError(error: unknown): void;
}

/** Tells of history that has left the disk, once for all that left together. */
export class LossWatch {
  /** With every loss that the owner has not seen, so that one notice can take the place of the last. */
  readonly announced = new Listeners<{ id: string; title: string }[]>();
  readonly #options: LossWatchOptions;
  #waiting: { since: number; cancel: Cancel } | null = null;
  readonly #oneAtATime = pLimit(1);

  constructor(options: LossWatchOptions) {
    this.#options = options;
  }

  /** There may be a loss that nobody has told of. */
  suspect(): void {
    const { clock, onError } = this.#options;
    const since = this.#waiting?.since ?? clock.now();
    this.#waiting?.cancel();
    const cancel = clock.after(Math.min(LOSS_QUIET_MS, since + LOSS_PATIENCE_MS - clock.now()), () => {
      this.#waiting = null;
      this.#oneAtATime(() => this.#announce()).catch(onError);
    });
    this.#waiting = { since, cancel };
  }

  async countUnseen(): Promise<number> {
    const { store, ownerId } = this.#options;
    return (await store.transcripts.losses.listUnseen(ownerId)).length;
  }

  list(project?: string): Promise<{ id: string; title: string }[]> {
    const { store, ownerId } = this.#options;
    return store.transcripts.losses.list(ownerId, project);
  }

  /** What was waiting is told of after the next start. */
  close(): Promise<void> {
    this.#waiting?.cancel();
    return this.#oneAtATime(() => {});
  }

  async #announce(): Promise<void> {
    const { store, ownerId } = this.#options;
    if (!(await store.transcripts.losses.claimUntold())) return;
    const unseen = await store.transcripts.losses.listUnseen(ownerId);
    if (unseen.length > 0) this.announced.emit(unseen);
  }
}
