import { isDeepStrictEqual } from "node:util";
import { RejoinError } from "@rejoin/protocol";
import type { Changeset, Reading, Store } from "@rejoin/store";
import type { ReadOp } from "@rejoin/transcripts";
import { needsOf, rowIdOf } from "./op-batch.ts";

export interface Dates {
  createdAt?: Date;
  updatedAt?: Date;
}

/** Applies a transcript's ops and moves its conversation's reading, in one commit, unless another server has moved that. */
export class ReadingWriter {
  readonly store: Store;
  readonly conversationId: string;
  /** As the conversation's row has it. */
  reading: Reading | null;

  constructor(store: Store, conversationId: string, reading: Reading | null) {
    this.store = store;
    this.conversationId = conversationId;
    this.reading = reading;
  }

  async commit(
    { ops, bytes }: { ops: ReadOp[]; bytes: number },
    reading: Reading,
    finish?: (changeset: Changeset) => Dates,
  ): Promise<void> {
    const expected = this.reading;
    await this.store.mutate({
      conversationId: this.conversationId,
      userId: null,
      bulk: true,
      needs: needsOf(ops, reading.round > 1),
      bytes,
      apply(changeset) {
        const before = { ...changeset.conversation };
        if (!isDeepStrictEqual(before.reading, expected)) {
          throw new RejoinError("conflict", "Another server is writing this transcript's conversation.");
        }
        for (const op of ops) {
          // A message that the conversation had from its agent already was never given a row to change.
          const hasRow = op.isNew || op.type === "turn.put" || changeset.message(rowIdOf(op))?.deleted === false;
          if (hasRow) changeset.apply(op, "importer");
        }
        const { createdAt = before.createdAt, updatedAt = before.updatedAt } = finish?.(changeset) ?? {};
        changeset.noteReading({ reading, createdAt, updatedAt });
      },
    });
    this.reading = reading;
  }
}
