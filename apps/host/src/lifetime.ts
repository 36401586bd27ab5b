import { type Clock, repeat } from "@rejoin/protocol";
import type { Host } from "./host.ts";

const CHECK_MS = 1000;
/** How long a host that a server started goes on with no server and nothing to do. */
export const FORGOTTEN_MS = 10 * 60_000;

export type Cause = "retired" | "revoked" | "forgotten";

/** Resolves when a host should quit though nobody has signalled it, and says why. */
export function untilUnwanted(host: Host, clock: Clock, endsWhenForgotten: boolean): Promise<Cause> {
  const { uplink, turns, terminals, coding, checkpoints } = host;
  const isWorking = (): boolean => turns.isAnswering || terminals.hasJobs || coding.hasBackgroundWork;
  // Even a shell at its prompt has a scrollback to lose.
  const hasAnythingToLose = (): boolean =>
    turns.isAnswering || terminals.hasShells || coding.isBusy || checkpoints.isRestoring;
  return new Promise((resolve) => {
    let isRetiring = false;
    let wantedAt = clock.now();
    const finish = (cause: Cause): void => {
      stop();
      resolve(cause);
    };
    const stop = repeat(clock, CHECK_MS, () => {
      if (isRetiring && !hasAnythingToLose()) finish("retired");
      if (!endsWhenForgotten) return;
      if (uplink.orders || isWorking()) wantedAt = clock.now();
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
