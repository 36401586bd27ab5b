import type { Hosts } from "@rejoin/hosts";
import { nextOrAbort } from "@rejoin/link";
import { type Clock, Listeners, pause } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";

/** For a load balancer to see that the server is going. */
const NOTICE_MS = 2000;

/** Starts no more turns on the local host. If another server can take over, those that are running get some time to end. */
export async function drain(store: Store, { registry }: Hosts, clock: Clock, patienceMs: number): Promise<void> {
  registry.isDraining = true;
  await store.roster.markDraining();
  if (store.roster.others.every(({ draining }) => draining)) return;

  const patience = new AbortController();
  const turnEnded = new Listeners();
  const stops = [clock.after(patienceMs, () => patience.abort()), store.events.turnEnded.add(() => turnEnded.emit())];
  const isIdle = async (): Promise<boolean> => (await store.hosts.listTurns((await registry.get()).id)).length === 0;
  await pause(clock, NOTICE_MS, patience.signal);
  while (!patience.signal.aborted) {
    const next = nextOrAbort(turnEnded, patience.signal);
    if (await isIdle().catch(() => true)) break;
    await next;
  }
  for (const stop of stops) stop();
}
