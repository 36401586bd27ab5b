import { type Clock, repeat } from "@rejoin/protocol";
import type { Host } from "./host.ts";

const CHECK_MS = 1000;
/** With no server and nothing to do. */
export const FORGOTTEN_MS = 10 * 60_000;

export type Cause = "retired" | "revoked" | "forgotten";

/** Resolves when a host should quit though nobody has signalled it, and says why. */
export function untilUnwanted(host: Host, clock: Clock, endsWhenForgotten: boolean): Promise<Cause> {
  const { uplink, turns, terminals } = host;
  return new Promise((resolve) => {
    let isRetiring = false;
    let wantedAt = clock.now();
    const finish = (cause: Cause): void => {
      stop();
      resolve(cause);
    };
    const stop = repeat(clock, CHECK_MS, () => {
      // Even a shell at its prompt has a scrollback to lose.
      if (
        isRetiring &&
        !turns.isAnswering &&
        !terminals.hasShells &&
        !host.coding.isBusy &&
        !host.checkpoints.isRestoring
      )
        finish("retired");
      if (!endsWhenForgotten) return;
      if (uplink.orders || turns.isAnswering || terminals.hasJobs || host.coding.hasBackgroundWork)
        wantedAt = clock.now();
      else if (clock.now() - wantedAt >= FORGOTTEN_MS) finish("forgotten");
    });
    host.retired.add((when) => {
      isRetiring = true;
      // After its reply has gone.
      if (when === "now") clock.after(0, () => finish("retired"));
    });
    uplink.connection.changed.add(() => uplink.connection.status === "signed-out" && finish("revoked"));
  });
}
