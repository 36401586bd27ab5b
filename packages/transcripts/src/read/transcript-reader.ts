import type { Problem } from "@rejoin/protocol";
import { type DamageFinder, MAX_PROBLEMS, problemOf } from "../damage/finding.ts";
import type { Format, RecordReader } from "../formats/format.ts";
import { ConversationBuilder } from "./conversation-builder.ts";
import { JsonLines } from "./json-lines.ts";
import { Memory } from "./memory.ts";
import type { ReadOp } from "./read-op.ts";
import type { SeenIds } from "./seen-ids.ts";

/** Raise it with any change to what some transcript gives, or to what a reader remembers. Every backup is then read again. */
export const READER_VERSION = 4;
/** Ends a chain of forks that loops. */
export const MAX_ANCESTORS = 100;
export const MISSING_BASE_NOTICE = "This continues another transcript, some or all of which is missing.";

export interface ReaderOptions {
  /** The time of whatever comes before the first timestamp. */
  defaultTime?: number;
  isSubagent?: boolean;
  /** What `save` gave. */
  saved?: Buffer;
}

/**
 * What a file is to the conversation. `inherited` is another conversation's, which spent its tokens. `overwritten` is
 * what the file held before it lost history, so a record that a later file repeats is read only there.
 */
export type FileRole = "inherited" | "overwritten" | "current";

/** Turns a transcript's bytes, in pieces of any size, into the ops that show it. */
export class TranscriptReader {
  readonly conversation: ConversationBuilder;
  readonly #format: Format;
  readonly #memory: Memory;
  readonly #records: RecordReader;
  readonly #state: { files: number; role: FileRole };
  #file: { lines: JsonLines; damage: DamageFinder | undefined };
  #overwritten: SeenIds[];

  constructor(format: Format, { defaultTime = 0, isSubagent = false, saved }: ReaderOptions = {}) {
    const memory = new Memory(saved);
    this.#format = format;
    this.#memory = memory;
    this.#state = memory.keep("files", { files: 0, role: "current" });
    this.conversation = new ConversationBuilder(memory, defaultTime);
    this.#records = format.createReader(this.conversation, { isSubagent, memory });
    this.#file = this.#openFile();
    this.#overwritten = this.#keysOfEarlierFiles();
  }

  /** In the file being read. */
  get damagedLines(): number {
    return this.#file.lines.damagedLines;
  }

  /** In the file being read. */
  get problems(): Problem[] {
    return this.#file.damage?.findings().map(problemOf) ?? [];
  }

  /** Call it before each file of a conversation that has several. */
  beginFile(role: FileRole): void {
    const state = this.#state;
    // A rewrite goes on with the file that it replaced.
    if (state.role !== "overwritten") this.#records.beginFile?.(role === "inherited");
    Object.assign(state, { files: state.files + 1, role });
    this.#file = this.#openFile();
    this.#overwritten = this.#keysOfEarlierFiles();
  }

  *push(bytes: Buffer): Generator<ReadOp> {
    const toLines = this.#format.toLines?.(this.#memory.within(`file ${this.#state.files}`));
    for (const record of this.#file.lines.push(toLines?.(bytes) ?? bytes)) {
      const key = this.#format.keyOf(record);
      if (key && this.#isRepeat(key)) continue;
      this.conversation.ids.beginRecord(() => key || JSON.stringify(record));
      this.#records.read(record);
      yield* this.conversation.takeOps();
    }
  }

  /** Only between pushes. */
  save(): Buffer {
    return this.#memory.save();
  }

  #openFile(): { lines: JsonLines; damage: DamageFinder | undefined } {
    const { files, role } = this.#state;
    const memory = this.#memory.within(`file ${files}`);
    const damage = role === "current" ? this.#format.damage?.createFinder(memory, MAX_PROBLEMS) : undefined;
    return { lines: new JsonLines(memory, (line) => damage?.read(line)), damage };
  }

  #isRepeat(key: string): boolean {
    const state = this.#state;
    if (state.role === "overwritten") this.#memory.seen(`keys of file ${state.files}`).add(key);
    return this.#overwritten.some((keys) => keys.has(key));
  }

  #keysOfEarlierFiles(): SeenIds[] {
    const earlier = Array.from({ length: this.#state.files }, (_, file) => this.#memory.seen(`keys of file ${file}`));
    return earlier.filter(({ size }) => size > 0);
  }
}
