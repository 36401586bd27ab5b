import type { OutboxStorage } from "@rejoin/client";
import type { Hardware } from "./hardware.ts";
import type { World } from "./world.ts";

/** One tab's way to its browser's outbox. An operation, its answer and the word to other tabs are each an event. */
export function tabStorage(
  { random }: World,
  { clock }: Hardware,
  shared: OutboxStorage,
  isOpen: () => boolean,
): OutboxStorage {
  const soon = (happen: () => void): void =>
    void clock.after(random.between(1, random.pick([5, 5, 200])), () => isOpen() && happen());
  const slowly = <Result>(work: () => Promise<Result>): Promise<Result> =>
    new Promise((resolve) => soon(() => void work().then((result) => soon(() => resolve(result)))));
  return {
    load: () => slowly(shared.load),
    put: (prompt) => slowly(() => shared.put(prompt)),
    revise: (revision) => slowly(() => shared.revise(revision)),
    watch: (onChange) => shared.watch(() => soon(onChange)),
  };
}
