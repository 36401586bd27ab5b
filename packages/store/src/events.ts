import { Listeners, type Message } from "@rejoin/protocol";
import type { TurnRow } from "./schema.ts";
import type { Commit } from "./write/difference.ts";
import type { Batch } from "./write/group-commit.ts";

/** The conversation in which something happened, and the users who may read it. */
export type Audience = Pick<Commit, "conversationId" | "readers">;

/**
 * What this process has stored. Each event comes after its commit, and before the writer is answered. What other
 * servers have stored arrives as hints instead.
 */
export class StoreEvents {
  /** Every change to a conversation, in order. This fires for each token, so prefer a narrower event where one fits. */
  readonly committed = new Listeners<Commit>();
  /** Gives the ids of the users whose lists of conversations may look different now. */
  readonly relisted = new Listeners<string[]>();
  /** Gives the id of a conversation that has been deleted for good. */
  readonly deleted = new Listeners<string>();
  /** Gives the id of a conversation that has been moved to the trash. */
  readonly trashed = new Listeners<string>();
  /** A turn that was running has ended, in any way. */
  readonly turnEnded = new Listeners<Audience & { turn: TurnRow }>();
  /** An agent is waiting for a person's answer. */
  readonly permissionAsked = new Listeners<Audience & { request: Message }>();
  /** A group commit has ended, whether or not it succeeded. */
  readonly batchEnded = new Listeners<Batch>();
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  /** Emits every event that a commit amounts to. */
  publish(commit: Commit): void {
    const { conversationId, readers } = commit;
    this.#emit(this.committed, commit);
    if (commit.relisted.length > 0) this.#emit(this.relisted, commit.relisted);
    if (commit.isDeleted) this.#emit(this.deleted, conversationId);
    if (commit.entersTrash) this.#emit(this.trashed, conversationId);
    for (const turn of commit.ended) this.#emit(this.turnEnded, { conversationId, readers, turn });
    for (const { change } of commit.entries) {
      if (change.type === "message.put" && isWaitingRequest(change.message))
        this.#emit(this.permissionAsked, { conversationId, readers, request: change.message });
    }
  }

  /** The write is already stored, so a listener that throws must not make it look failed. */
  #emit<Event>(listeners: Listeners<Event>, event: Event): void {
    try {
      listeners.emit(event);
    } catch (error) {
      this.#onError(error);
    }
  }
}

/** A permission request stays `streaming` until it is answered, cancelled or expired. */
export function isWaitingRequest({ kind, status }: Message): boolean {
  return kind === "permission" && status === "streaming";
}
