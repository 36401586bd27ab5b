import type { Gateway } from "@rejoin/gateway";
import { type Cancel, type Clock, RejoinError, repeat } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";

const CHECK_EVERY_MS = 2000;
/** A link to PostgreSQL that has gone silent fails no query for a minute. */
const PATIENCE_MS = 5000;
const OUT_OF_REACH = "The server cannot reach its database.";

/** Tells open pages whenever nothing can be saved. Their sockets stay well meanwhile, so they have no other sign. */
export function watchSaving(store: Store, gateway: Gateway, clock: Clock): Cancel {
  let cancelPatience: Cancel | undefined;
  const stop = repeat(clock, CHECK_EVERY_MS, async () => {
    if (gateway.socketCount === 0) return gateway.setCannotSave(undefined);
    // The embedded database is slow only when it is busy.
    if (!store.exclusive) cancelPatience = clock.after(PATIENCE_MS, () => gateway.setCannotSave(OUT_OF_REACH));
    const cause = await store.health.assertWritable().then(() => undefined, explain);
    cancelPatience?.();
    gateway.setCannotSave(cause);
  });
  return () => {
    stop();
    cancelPatience?.();
  };
}

function explain(error: unknown): string {
  const { reason, message } = RejoinError.from(error);
  return reason ? message : OUT_OF_REACH;
}
