import { type Clock, repeat } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";

/** Timers stand still while a machine sleeps, so the rows are asked often, and no timer is set for thirty days. */
const TRASH_SWEEP_MS = 60_000;

/** Deletes what has been in the trash for its time, from now until the function that it gives is called. */
export function sweepTrash(store: Store, clock: Clock, onError: (error: unknown) => void): () => Promise<void> {
  const sweep = async (): Promise<void> => {
    if ((await store.trash.deleteExpired()) > 0) await store.attachments.dropUnnamed();
  };
  let sweeping = sweep().catch(onError);
  const stop = repeat(clock, TRASH_SWEEP_MS, () => {
    sweeping = sweeping.then(sweep).catch(onError);
    return sweeping;
  });
  return () => {
    stop();
    return sweeping;
  };
}
