import type { Format, RecordReader } from "../formats/format.ts";
import { type BuilderOptions, ConversationBuilder } from "./conversation-builder.ts";
import { JsonLines } from "./json-lines.ts";
import type { ReadOp } from "./read-op.ts";

/**
 * Raise it with any change to the ops that some transcript gives. A conversation that an older reader wrote is then
 * written afresh when its transcript next grows, since the two would number its messages differently.
 */
export const READER_VERSION = 1;
/** Ends a chain of forks that loops. */
export const MAX_ANCESTORS = 100;
export const MISSING_BASE_NOTICE = "This continues another transcript, some or all of which is missing.";

export interface ReaderOptions extends BuilderOptions {
  isSubagent: boolean;
}

/** Turns a transcript's bytes, in pieces of any size, into the ops that show it. */
export class TranscriptReader {
  readonly conversation: ConversationBuilder;
  readonly #records: RecordReader;
  #lines = new JsonLines();

  constructor(format: Format, options: ReaderOptions) {
    this.conversation = new ConversationBuilder(options);
    this.#records = format.createReader(this.conversation, options);
  }

  /** In the file being read. */
  get damagedLines(): number {
    return this.#lines.damagedLines;
  }

  /** Call it before each file of a conversation that has several. Another conversation spent an `inherited` one's tokens. */
  beginFile({ inherited }: { inherited: boolean }): void {
    this.#lines = new JsonLines();
    this.#records.beginFile?.(inherited);
  }

  *push(bytes: Buffer): Generator<ReadOp> {
    for (const record of this.#lines.push(bytes)) {
      this.#records.read(record);
      yield* this.conversation.takeOps();
    }
  }
}
