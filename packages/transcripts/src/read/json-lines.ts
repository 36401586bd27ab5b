import type { JsonObject } from "@rejoin/protocol";
import { parseObject } from "./fields.ts";
import { Memory, type ReaderMemory } from "./memory.ts";

/** A longer line is backed up, but counts as damaged: parsing it would take several times this in memory. */
const MAX_LINE_BYTES = 128 * 1024 * 1024;
const NEWLINE = 0x0a;
const CLOSING_BRACE = 0x7d;

/** Turns bytes into records. Wherever the bytes are cut, it gives the same records and counts the same damage. */
export class JsonLines {
  readonly #state: { pending: Buffer[]; pendingBytes: number; damagedLines: number };

  constructor(memory: ReaderMemory = new Memory()) {
    this.#state = memory.keep("lines", { pending: [], pendingBytes: 0, damagedLines: 0 });
  }

  get damagedLines(): number {
    return this.#state.damagedLines;
  }

  *push(bytes: Buffer): Generator<JsonObject> {
    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
      this.#hold(bytes.subarray(start, end));
      start = end + 1;
      yield* this.#endLine();
    }
    if (start === bytes.length) return;
    // Copied, so that a few bytes do not keep the whole buffer alive.
    this.#hold(Buffer.from(bytes.subarray(start)));

    // A finished file may lack its last newline. No part of an object is an object, so one that parses is whole.
    if (bytes.findLast((byte) => byte > 0x20) !== CLOSING_BRACE) return;
    const { records, rest } = takeLeading(this.#pendingText());
    if (records.length === 0) return;
    this.#state.pending = [];
    this.#state.pendingBytes = 0;
    this.#hold(Buffer.from(rest));
    yield* records;
  }

  #hold(bytes: Buffer): void {
    this.#state.pendingBytes += bytes.length;
    if (this.#state.pendingBytes <= MAX_LINE_BYTES) this.#state.pending.push(bytes);
    else this.#state.pending = [];
  }

  /** Trimming also takes off a carriage return and a byte-order mark. */
  #pendingText(): string {
    const [only] = this.#state.pending;
    return (only && this.#state.pending.length === 1 ? only : Buffer.concat(this.#state.pending))
      .toString()
      .trimStart();
  }

  #endLine(): JsonObject[] {
    const { records, rest } = takeLeading(this.#pendingText());
    if (rest || this.#state.pendingBytes > MAX_LINE_BYTES) this.#state.damagedLines++;
    this.#state.pending = [];
    this.#state.pendingBytes = 0;
    const glued = rest && parseObject(lastObjectIn(rest));
    return glued ? [...records, glued] : records;
  }
}

/** The whole records that a line begins with. There is more than one only where a newline was lost. */
function takeLeading(line: string): { records: JsonObject[]; rest: string } {
  const only = parseObject(line);
  if (only) return { records: [only], rest: "" };
  const records: JsonObject[] = [];
  for (let rest = line; ; ) {
    const end = rest.startsWith("{") ? findMatchingBrace(rest, 0, 1) + 1 : 0;
    const record = parseObject(rest.slice(0, end));
    if (!record) return { records, rest };
    records.push(record);
    rest = rest.slice(end).trimStart();
  }
}

/** What follows NUL padding or a cut-off record can only be found from the line's end. */
function lastObjectIn(line: string): string {
  const end = line.lastIndexOf("}");
  // One that more follows is a part of the record that was cut off.
  if (/[^\s\0]/.test(line.slice(end + 1))) return "";
  const start = findMatchingBrace(line, end, -1);
  return start < 0 ? "" : line.slice(start, end + 1);
}

function findMatchingBrace(text: string, from: number, step: 1 | -1): number {
  let depth = 0;
  let inString = false;
  for (let at = from; at >= 0 && at < text.length; at += step) {
    const character = text[at];
    if (character === '"' && !isEscaped(text, at)) inString = !inString;
    else if (!inString && character === "{") depth++;
    else if (!inString && character === "}") depth--;
    if (depth === 0) return at;
  }
  return -1;
}

function isEscaped(text: string, at: number): boolean {
  let backslashes = 0;
  while (text[at - backslashes - 1] === "\\") backslashes++;
  return backslashes % 2 === 1;
}
