import { LRUCache } from "lru-cache";
import type { Changeset, ChangesetState } from "./changeset.ts";
import type { Mutation } from "./mutation.ts";

const MAX_BYTES = 128 * 1024 * 1024;
/** What a conversation weighs beside its streaming text. */
const STATE_BYTES = 4096;
/** Of one conversation. Past this, what an earlier commit loaded is forgotten. */
const MAX_KEPT_ROWS = 100;

/**
 * Conversations and their streaming messages, as this process's last commit left them. A write can be decided on
 * these with no read, and is then saved only if they were still true.
 */
export class StateCache {
  readonly #states = new LRUCache<string, ChangesetState>({ maxSize: MAX_BYTES });

  /** A message that the state lacks is taken to be new. */
  stateFor({ conversationId, needs, messagesOnly }: Mutation<unknown>): ChangesetState | undefined {
    const state = messagesOnly ? this.#states.get(conversationId) : undefined;
    return state && hasAll(state.turns, needs.turns) && hasAll(state.producers, needs.producers) ? state : undefined;
  }

  /** Takes over a changeset that has been committed. */
  keep({ before, after }: Changeset): void {
    const { id, version } = before.conversation;
    const old = this.#states.peek(id);
    const isUnbroken = old && old !== before && old.conversation.version === version && old.epoch === before.epoch;
    if (isUnbroken && old.messages.size + old.turns.size + old.producers.size < MAX_KEPT_ROWS) {
      addMissing(after.messages, old.messages);
      addMissing(after.turns, old.turns);
      addMissing(after.producers, old.producers);
    }
    let size = STATE_BYTES;
    for (const [key, { row, whole, piece }] of after.messages) {
      if (row.status !== "streaming") {
        after.messages.delete(key);
        continue;
      }
      // Twice, for the many small strings that it is joined from.
      size += whole ? 2 * (piece ?? row).bytes : 0;
      if (!piece) continue;
      // In place: nothing else holds the row now, and a copy for each commit of each stream is measurable.
      row.seq = piece.seq;
      row.length = piece.length;
      row.bytes = piece.bytes;
      row.updatedAt = piece.updatedAt;
      if (whole) row.text += piece.text;
      after.messages.set(key, { row, whole, piece: null });
    }
    if (after.conversation.deleted) this.#states.delete(id);
    else this.#states.set(id, after, { size });
  }
}

function hasAll(rows: Map<string, unknown>, ids: string[] = []): boolean {
  return ids.every((id) => rows.has(id));
}

function addMissing<Row>(rows: Map<string, Row>, older: Map<string, Row>): void {
  for (const [key, row] of older) if (!rows.has(key)) rows.set(key, row);
}
