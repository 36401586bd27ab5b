import { type Clock, repeat } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import pLimit from "p-limit";

/** Timers stand still while a machine sleeps, so the rows are asked often, and no timer is set for thirty days. */
const TRASH_SWEEP_MS = 60_000;

/** Deletes what has been in the trash for its time, from now until the function that it gives is called. */
export function sweepTrash(store: Store, clock: Clock, onError: (error: unknown) => void): () => Promise<void> {
  const oneAtATime = pLimit(1);
  const sweep = (): Promise<void> =>
    oneAtATime(async () => {
      if ((await store.trash.deleteExpired()) > 0) await store.attachments.dropUnnamed();
    }).catch(onError);
  void sweep();
  const stop = repeat(clock, TRASH_SWEEP_MS, sweep);
  return () => {
    stop();
    return oneAtATime(() => {});
  };
}
