import type { Problem } from "@rejoin/protocol";
import type { ReaderCheckpoint, Store } from "@rejoin/store";
import { FORMATS, MISSING_BASE_NOTICE, type ReadOp, TranscriptReader } from "@rejoin/transcripts";
import { firstOf, type Material } from "./material.ts";
import { type FreshBytes, readStored } from "./stored-bytes.ts";

const OVERWRITTEN_NOTE = "By this point the agent's file had lost history that is shown above.";

type Place = Pick<ReaderCheckpoint, "bytes" | "ops" | "memory">;

/** Reads the material's bytes from the backup, and goes on as its last revision grows. */
export class MaterialReader {
  /** Of the last revision. */
  bytesRead: number;
  opsRead: number;
  /** Of every revision, since it was made or last saved. */
  unsavedBytes = 0;
  readonly #store: Store;
  readonly #signal: AbortSignal;
  readonly #reader: TranscriptReader;
  #hasBegun: boolean;

  constructor(store: Store, material: Material, signal: AbortSignal, from?: Place) {
    const { beganAt, source } = firstOf(material);
    this.#store = store;
    this.#signal = signal;
    this.#reader = new TranscriptReader(FORMATS[material.agent], {
      defaultTime: beganAt.getTime(),
      isSubagent: Boolean(source?.parentSourceId),
      saved: from && Buffer.from(from.memory),
    });
    this.bytesRead = from?.bytes ?? 0;
    this.opsRead = from?.ops ?? 0;
    this.#hasBegun = from !== undefined;
  }

  get conversation(): TranscriptReader["conversation"] {
    return this.#reader.conversation;
  }

  get problems(): Problem[] {
    return this.#reader.problems;
  }

  /** Gives the ops of each chunk that has not been read. Having thrown, or been left, it must not be used again. */
  async *read({ lineage, overwritten, revision }: Material, fresh?: FreshBytes): AsyncGenerator<Iterable<ReadOp>> {
    const reader = this.#reader;
    if (!this.#hasBegun) {
      this.#hasBegun = true;
      if (!lineage.isWhole) reader.conversation.notice(MISSING_BASE_NOTICE);
      for (const part of [...lineage.ancestors, ...overwritten]) {
        reader.beginFile(overwritten.includes(part) ? "overwritten" : "inherited");
        for await (const bytes of readStored(this.#store, part.revision, { to: part.size })) yield this.#push(bytes);
        if (overwritten.includes(part)) reader.conversation.note(OVERWRITTEN_NOTE);
      }
      reader.beginFile("current");
    }
    for await (const bytes of readStored(this.#store, revision, { from: this.bytesRead, fresh })) {
      yield this.#push(bytes);
      this.bytesRead += bytes.length;
    }
  }

  save(): Place {
    this.unsavedBytes = 0;
    return { bytes: this.bytesRead, ops: this.opsRead, memory: this.#reader.save() };
  }

  *#push(bytes: Buffer): Generator<ReadOp> {
    this.#signal.throwIfAborted();
    this.unsavedBytes += bytes.length;
    for (const op of this.#reader.push(bytes)) {
      this.opsRead++;
      yield op;
    }
  }
}
