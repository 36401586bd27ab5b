import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { Ending, TurnKey, TurnOp, type TurnWrite } from "@rejoin/link";
import { type Cancel, type Clock, MAX_BODY_BYTES, RejoinError } from "@rejoin/protocol";
import * as z from "zod";
import { SpoolFile } from "./spool-file.ts";

/** The most that one turn may have waiting. Past it, the agent is made to wait. */
export const MAX_SPOOL_BYTES = 16 * 1024 * 1024;
/** The most in one write, and in all the writes of one call. A larger op goes alone. */
export const MAX_WRITE_BYTES = 1024 * 1024;
/** With its envelope, it must fit in a frame. */
const MAX_OP_BYTES = MAX_BODY_BYTES - 16 * 1024;
/** Appends that wait are joined up to this, so a long absence costs the server and the page a few writes. */
const MAX_JOINED_BYTES = 64 * 1024;
/** The file is emptied once it holds this much, all of it acknowledged. */
const EMPTY_AT_BYTES = 64 * 1024;
/** How often the file may be synced. A power cut can take at most twice this much of an answer. */
const SYNC_MS = 500;

/** The first line of a file names its turn, and the number of the op that comes next. */
const Head = TurnKey.extend({ first: z.int().positive() });
/** A string is more of the append before it. */
const Line = z.union([TurnOp, Ending, z.string()]);

export interface SpoolOptions {
  spoolFolder: string;
  clock: Clock;
  onError(error: unknown): void;
}

/** What one turn has said and the server has not acknowledged. It is on disk too, so it outlives this process. */
export class Spool {
  readonly key: TurnKey;
  ending: Ending | undefined;
  readonly #clock: Clock;
  readonly #file: SpoolFile;
  #waiting: { op: TurnOp; bytes: number }[] = [];
  /** The number of the first op that waits. */
  #first: number;
  #waitingBytes = 0;
  /** How many of the ops that wait may have reached the server, and so must stay as they are. */
  #sentCount = 0;
  #cancelSync: Cancel | undefined;

  static begin(key: TurnKey, options: SpoolOptions): Spool {
    const spool = new Spool({ ...key, first: 1 }, options);
    spool.#rewrite();
    return spool;
  }

  /** What earlier hosts left. A turn that has no ending was cut off when its file was last written. */
  static recover(options: SpoolOptions): Spool[] {
    mkdirSync(options.spoolFolder, { recursive: true, mode: 0o700 });
    return readdirSync(options.spoolFolder).flatMap((name) => {
      const path = join(options.spoolFolder, name);
      const [firstLine = "", ...lines] = readFileSync(path, "utf8").split("\n");
      const head = parseLine(Head, firstLine);
      if (!head) {
        rmSync(path);
        return [];
      }
      const spool = new Spool(head, options);
      for (const text of lines) {
        const line = parseLine(Line, text);
        if (line === undefined) break;
        if (typeof line === "string") spool.#join(line, Buffer.byteLength(text));
        else if ("type" in line) spool.#keep(line, Buffer.byteLength(text));
        else spool.ending = line;
      }
      spool.ending ??= { status: "interrupted", at: Math.floor(statSync(path).mtimeMs) };
      return spool;
    });
  }

  private constructor({ first, conversationId, turnId }: z.infer<typeof Head>, options: SpoolOptions) {
    this.key = { conversationId, turnId };
    this.#first = first;
    this.#clock = options.clock;
    this.#file = new SpoolFile(join(options.spoolFolder, `${turnId}.jsonl`), options.onError);
  }

  /** The server has all that there is so far. */
  get isEmpty(): boolean {
    return this.#waiting.length === 0 && !this.ending;
  }

  get isFull(): boolean {
    return this.#waitingBytes >= MAX_SPOOL_BYTES;
  }

  add(op: TurnOp): void {
    if (this.ending) return;
    if (op.type === "message.append" && this.#canJoin(op.id)) {
      const more = JSON.stringify(op.text);
      if (this.#join(op.text, Buffer.byteLength(more), MAX_JOINED_BYTES)) {
        this.#append(more);
        return;
      }
    }
    const json = JSON.stringify(op);
    const bytes = Buffer.byteLength(json);
    if (bytes > MAX_OP_BYTES)
      throw new RejoinError("too_large", "The agent sent a message that is too large to store.");
    this.#keep(op, bytes);
    this.#append(json);
  }

  /** The first ending stands. */
  end(ending: Ending): void {
    if (this.ending) return;
    this.ending = ending;
    this.#append(JSON.stringify(ending));
  }

  /** For a turn whose next op the server has refused. */
  giveUp(ending: Ending): void {
    this.#waiting = [];
    this.#waitingBytes = 0;
    this.ending = ending;
  }

  /** It may be empty. What it gives stays here until `acknowledge`. */
  nextWrite(maxOps: number): { write: TurnWrite; bytes: number } {
    const ops: TurnOp[] = [];
    let size = 0;
    for (const { op, bytes } of this.#waiting) {
      if (ops.length >= maxOps || (ops.length > 0 && size + bytes > MAX_WRITE_BYTES)) break;
      size += bytes;
      ops.push(op);
    }
    this.#sentCount = Math.max(this.#sentCount, ops.length);
    const ending = ops.length === this.#waiting.length ? this.ending : undefined;
    if (ending) size += Buffer.byteLength(JSON.stringify(ending));
    const { conversationId, turnId } = this.key;
    return { write: { conversationId, turnId, first: this.#first, ops, ending }, bytes: size };
  }

  acknowledge(count: number): void {
    for (const { bytes } of this.#waiting.splice(0, count)) this.#waitingBytes -= bytes;
    this.#first += count;
    this.#sentCount -= count;
    if (this.isEmpty && (this.#file.bytes ?? 0) >= EMPTY_AT_BYTES) this.#rewrite();
  }

  remove(): void {
    this.#cancelSync?.();
    this.#file.remove();
  }

  #keep(op: TurnOp, bytes: number): void {
    this.#waiting.push({ op, bytes });
    this.#waitingBytes += bytes;
  }

  #canJoin(id: string): boolean {
    const last = this.#waiting.length > this.#sentCount ? this.#waiting.at(-1) : undefined;
    return last?.op.type === "message.append" && last.op.id === id;
  }

  /** False if the last op is no append, or would grow too large. */
  #join(text: string, bytes: number, maxBytes = Number.POSITIVE_INFINITY): boolean {
    const last = this.#waiting.at(-1);
    if (last?.op.type !== "message.append" || last.bytes + bytes > maxBytes) return false;
    last.op = { type: "message.append", id: last.op.id, text: last.op.text + text };
    last.bytes += bytes;
    this.#waitingBytes += bytes;
    return true;
  }

  #rewrite(): void {
    this.#file.replace(JSON.stringify({ ...this.key, first: this.#first }));
    this.#syncSoon();
  }

  #append(json: string): void {
    this.#file.append(json);
    this.#syncSoon();
  }

  /** What the server has is safe already, so the disk is made to wait only for what the server is slow to take. */
  #syncSoon(): void {
    if (this.#cancelSync || this.#file.bytes === null) return;
    const next = this.#first + this.#waiting.length;
    this.#cancelSync = this.#clock.after(SYNC_MS, () => {
      this.#cancelSync = undefined;
      this.#file.close();
      if (this.#first < next || this.ending) void this.#file.sync();
      else if (!this.isEmpty) this.#syncSoon();
    });
  }
}

/** A kill or a power cut can leave the last line torn. */
function parseLine<Schema extends z.ZodType>(schema: Schema, text: string): z.output<Schema> | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
