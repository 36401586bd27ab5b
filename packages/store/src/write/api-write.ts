import { LEASE_MS, RejoinError, type Write } from "@rejoin/protocol";
import type { Draft } from "./draft.ts";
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
    apply(draft) {
      if (producer && !draft.advanceProducer(producer)) return draft.conversation.head;
      if (lease && !producer) throw new RejoinError("invalid_query", "lease: needs a producer, who holds it");
      const holder = WRITER + producer?.id;
      if (lease) assertHeld(draft, lease.turnId, holder);
      for (const op of ops) draft.apply(op, "writer");
      // A renewal needs the database's clock, and so could not be saved the quick way.
      if (lease && !messagesOnly) renew(draft, lease.turnId, holder);
      return draft.conversation.head;
    },
  };
}

/** The fence: once a turn has been stopped or given up, its writer can add nothing. */
function assertHeld(draft: Draft, turnId: string, holder: string): void {
  const turn = draft.turn(turnId);
  if (!turn) return;
  if (turn.author !== "writer") throw new RejoinError("forbidden", `Turn "${turnId}" is not a writer's.`);
  if (turn.status !== "running")
    throw new RejoinError("conflict", `The turn is ${turn.status}.`, { reason: turn.status });
  if (turn.leaseHolder && turn.leaseHolder !== holder)
    throw new RejoinError("conflict", "Another writer holds the turn.");
}

function renew(draft: Draft, turnId: string, holder: string): void {
  const turn = draft.turn(turnId);
  if (!turn) throw new RejoinError("conflict", `There is no turn "${turnId}" to lease.`);
  if (turn.status === "running") draft.lease(turn, holder, LEASE_MS);
}
