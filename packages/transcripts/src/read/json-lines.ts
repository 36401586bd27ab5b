import type { JsonObject } from "@rejoin/protocol";
import { parseObject } from "./fields.ts";
import { Memory, type ReaderMemory } from "./memory.ts";

/** A longer line is backed up, but counts as damaged: parsing it would take several times this in memory. */
const MAX_LINE_BYTES = 128 * 1024 * 1024;
const NEWLINE = 0x0a;
const CLOSING_BRACE = 0x7d;
const BYTE_ORDER_MARK = "\uFEFF";

/** A line's number, from 1, and its bytes with the newline. */
export interface LinePlace {
  line: number;
  start: number;
  end: number;
}

export interface Line {
  place: LinePlace;
  text: string;
  records: JsonObject[];
  /** It is one record and nothing else. */
  isSound: boolean;
  /** How many of the records it begins with. One more was found from its end, and may be only a part of one. */
  leading: number;
}

interface State {
  pending: Buffer[];
  pendingBytes: number;
  /** How many of the pending line's records have been given already. */
  given: number;
  endedLines: number;
  endedBytes: number;
  damagedLines: number;
}

/** Turns bytes into records. Wherever the bytes are cut, it gives the same records and counts the same damage. */
export class JsonLines {
  readonly #state: State;
  readonly #onLine: ((line: Line) => void) | undefined;

  /** `onLine` hears of a line only once its newline has come, since until then it may still be being written. */
  constructor(memory: ReaderMemory = new Memory(), onLine?: (line: Line) => void) {
    const state = { pending: [], pendingBytes: 0, given: 0, endedLines: 0, endedBytes: 0, damagedLines: 0 };
    this.#state = memory.keep<State>("lines", state);
    this.#onLine = onLine;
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
    const fresh = takeLeading(this.#pendingText()).found.slice(this.#state.given);
    this.#state.given += fresh.length;
    for (const { record } of fresh) yield record;
  }

  #hold(bytes: Buffer): void {
    this.#state.pendingBytes += bytes.length;
    if (this.#state.pendingBytes <= MAX_LINE_BYTES) this.#state.pending.push(bytes);
    else this.#state.pending = [];
  }

  #pendingText(): string {
    const { pending } = this.#state;
    return (pending[0] && pending.length === 1 ? pending[0] : Buffer.concat(pending)).toString();
  }

  #endLine(): JsonObject[] {
    const state = this.#state;
    const { given, endedBytes: start, pendingBytes } = state;
    const text = this.#pendingText();
    const { found, isDamaged, leading } = splitLine(text);
    const records = found.map(({ record }) => record);
    const place = { line: ++state.endedLines, start, end: start + pendingBytes + 1 };
    if (isDamaged || pendingBytes > MAX_LINE_BYTES) state.damagedLines++;
    state.pending = [];
    state.pendingBytes = 0;
    state.given = 0;
    state.endedBytes = place.end;
    const isSound = records.length === 1 && !isDamaged && !text.startsWith(BYTE_ORDER_MARK);
    this.#onLine?.({ place, text, records, isSound, leading });
    return given > 0 ? records.slice(given) : records;
  }
}

interface Found {
  record: JsonObject;
  text: string;
}

/** The whole records in a line, and whether it holds anything else. */
export function splitLine(line: string): { found: Found[]; isDamaged: boolean; leading: number } {
  const { found, rest } = takeLeading(line);
  const text = rest && lastObjectIn(rest);
  const record = text && parseObject(text);
  const all = record ? [...found, { record, text }] : found;
  return { found: all, isDamaged: rest !== "", leading: found.length };
}

/** The whole records that a line begins with. There is more than one only where a newline was lost. */
function takeLeading(line: string): { found: Found[]; rest: string } {
  // Trimming also takes off a carriage return and a byte-order mark.
  let rest = line.trimStart();
  const only = parseObject(rest);
  if (only) return { found: [{ record: only, text: rest }], rest: "" };
  const found: Found[] = [];
  for (;;) {
    const text = rest.slice(0, rest.startsWith("{") ? findMatchingBrace(rest, 0, 1) + 1 : 0);
    const record = parseObject(text);
    if (!record) return { found, rest };
    found.push({ record, text });
    rest = rest.slice(text.length).trimStart();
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
