import type { Changeset } from "@rejoin/store";
import { cancel, cancelAwaitingReset, holdQueue } from "./queue.ts";

/** Leaves no turn running, and none that could start without a person's word. Needs `unfinished`. */
export function stopAll(changeset: Changeset): void {
  cancelAwaitingReset(changeset);
  holdQueue(changeset, true);
  for (const { id, author, status, unprompted } of [...changeset.after.turns.values()]) {
    // An imported turn is only a record of what runs in someone's terminal.
    if (status === "running" && author !== "importer") cancel(changeset, id);
    // No hold stops one of these.
    else if (status === "queued" && unprompted) changeset.putTurn({ id, status: "cancelled" }, "driver");
  }
}
