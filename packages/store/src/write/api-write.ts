import { LEASE_MS, RejoinError, type Write } from "@rejoin/protocol";
import type { Changeset } from "./changeset.ts";
import { demandsOf, type Mutation } from "./mutation.ts";

/** A host's id, which is the other kind of holder, has no colon. */
const WRITER = "writer:";

export function isWritersLease(holder: string | null): boolean {
  return holder?.startsWith(WRITER) ?? false;
}

/** A write through the API. It gives the head. */
export function mutationOf(conversationId: string, userId: string | null, write: Write): Mutation<number> {
  const { ops, producer, lease } = write;
  const { needs, bytes, messagesOnly } = demandsOf(write);
  return {
    conversationId,
    userId,
    needs,
    bytes,
    messagesOnly,
    isCounted: true,
    apply(changeset) {
      if (producer && !changeset.advanceProducer(producer)) return changeset.conversation.head;
      if (lease && !producer) throw new RejoinError("invalid_query", "lease: needs a producer, who holds it");
      const holder = WRITER + producer?.id;
      if (lease) assertHeld(changeset, lease.turnId, holder);
      for (const op of ops) changeset.apply(op, "writer");
      // A renewal needs the database's clock, and so could not be saved the quick way.
      if (lease && !messagesOnly) renew(changeset, lease.turnId, holder);
      return changeset.conversation.head;
    },
  };
}

/** The fence: once a turn has been stopped or given up, its writer can add nothing. */
function assertHeld(changeset: Changeset, turnId: string, holder: string): void {
  const turn = changeset.turn(turnId);
  if (!turn) return;
  if (turn.author !== "writer") throw new RejoinError("forbidden", `Turn "${turnId}" is not a writer's.`);
  if (turn.status !== "running")
    throw new RejoinError("conflict", `The turn is ${turn.status}.`, { reason: turn.status });
  if (turn.leaseHolder && turn.leaseHolder !== holder)
    throw new RejoinError("conflict", "Another writer holds the turn.");
}

function renew(changeset: Changeset, turnId: string, holder: string): void {
  const turn = changeset.turn(turnId);
  if (!turn) throw new RejoinError("conflict", `There is no turn "${turnId}" to lease.`);
  if (turn.status === "running") changeset.lease(turn, holder, LEASE_MS);
}
