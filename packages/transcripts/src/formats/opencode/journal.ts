// The bytes that stand for a session. They are its export as JSON lines, followed by a line for each later change:
//   {"info": session}
//   {"info": message, "parts": [those of its parts that are new or have changed]}
//   {"removed": [ids of messages and parts]}
import { hash } from "node:crypto";
import type { JsonObject } from "@rejoin/protocol";
import { asObject, asObjects, asText, isObject } from "../../read/fields.ts";
import { JsonLines } from "../../read/json-lines.ts";
import { type Outline, type RowMark, readRows } from "./database.ts";

const MESSAGES_AT_ONCE = 50;
/** A row that is younger could be written again within its millisecond, and so seem not to have changed. */
const SETTLED_MS = 2000;

export const isSessionLine = ({ info, parts }: JsonObject): boolean => isObject(info) && !parts && !info.role;

/** The session that a journal ends with, as `opencode import` takes it. */
export async function replay(journal: AsyncIterable<Buffer>): Promise<{ info: JsonObject; messages: JsonObject[] }> {
  let session: JsonObject = {};
  const messages = new Map<unknown, { info: JsonObject; parts: Map<unknown, JsonObject> }>();
  const lines = new JsonLines();
  for await (const bytes of journal) {
    for (const record of lines.push(bytes)) {
      const info = asObject(record.info);
      if (isSessionLine(record)) session = info;
      else if (info.id) {
        const parts = messages.get(info.id)?.parts ?? new Map();
        for (const part of asObjects(record.parts)) parts.set(part.id, part);
        messages.set(info.id, { info, parts });
      }
      for (const id of removedIn(record)) {
        if (!messages.delete(id)) for (const { parts } of messages.values()) parts.delete(id);
      }
    }
  }
  return {
    info: session,
    messages: [...messages.values()].map(({ info, parts }) => ({ info, parts: [...parts.values()] })),
  };
}

export const removedIn = ({ removed }: JsonObject): string[] => (Array.isArray(removed) ? removed.map(asText) : []);

/** Enough of what a journal holds to tell what it lacks. */
export class Journal {
  /** `updatedAt` is that of the database's row when it was found to be the same. */
  readonly #rows = new Map<string, { digest: string; updatedAt?: number }>();
  /** Their parts' ids, in the journal's order. */
  readonly #messages = new Map<string, Set<string>>();
  /** The first message that the person has undone. opencode deletes it, and those after it, at the next prompt. */
  #undone = "";

  get isEmpty(): boolean {
    return this.#messages.size === 0;
  }

  note(record: JsonObject): void {
    const info = asObject(record.info);
    const id = asText(info.id);
    const parts = asObjects(record.parts);
    for (const row of id ? [info, ...parts] : []) this.#rows.set(asText(row.id), { digest: digestOf(row) });
    if (isSessionLine(record)) this.#undone = asText(asObject(info.revert).messageID);
    else if (id)
      this.#messages.set(id, new Set([...(this.#messages.get(id) ?? []), ...parts.map((part) => asText(part.id))]));
    for (const removed of removedIn(record)) {
      for (const row of [removed, ...(this.#messages.get(removed) ?? [])]) this.#rows.delete(row);
      if (!this.#messages.delete(removed)) for (const ids of this.#messages.values()) ids.delete(removed);
    }
  }

  /** Whether the session has only gone on, or been undone and then gone on. Anything else is a rewrite. */
  isContinuedBy({ messages }: Outline): boolean {
    const held = [...this.#messages.keys()];
    const differing = held.findIndex((id, index) => id !== messages[index]?.id);
    if (differing < 0) return true;
    const rest = messages.slice(differing);
    const undone = held.indexOf(this.#undone);
    if (undone >= 0 && undone <= differing) return true;
    // An undo can come and go between two imports.
    return differing > 0 && rest.length > 0 && !rest.some(({ id }) => this.#messages.has(id));
  }

  /** Gives the lines that it lacks, and from then on takes itself to have them. */
  async *catchUp(database: string, outline: Outline): AsyncGenerator<Buffer> {
    const { info, messages } = outline;
    const present = new Set(messages.flatMap(idsOf));
    const removed = [...this.#messages].flatMap(([id, parts]) =>
      present.has(id) ? [...parts].filter((part) => !present.has(part)) : id,
    );
    if (this.#lacks(info)) yield this.#add({ info });
    if (removed.length > 0) yield this.#add({ removed });

    const isStale = ({ id, updatedAt }: RowMark): boolean => this.#rows.get(id)?.updatedAt !== updatedAt;
    const stale = messages.filter((message) => isStale(message) || message.parts.some(isStale));
    const last = messages.at(-1)?.id ?? "";
    // The first goes alone, since a header needs no more.
    for (let start = 0, end = 1; start < stale.length; start = end, end += MESSAGES_AT_ONCE) {
      const batch = stale.slice(start, end);
      const settledAt = Date.now() - SETTLED_MS;
      const rows = await readRows(database, [last, ...batch.flatMap(idsOf)]);
      for (const message of batch) {
        const line = this.#changesTo(message, rows, rows.get(last) ?? {});
        if (line) yield this.#add(line);
        for (const { id, updatedAt } of [message, ...message.parts]) {
          const [held, row] = [this.#rows.get(id), rows.get(id)];
          if (held && row && updatedAt < settledAt && !this.#lacks(row)) held.updatedAt = updatedAt;
        }
      }
    }
  }

  #changesTo(
    { id, parts }: Outline["messages"][number],
    rows: Map<string, JsonObject>,
    last: JsonObject,
  ): JsonObject | null {
    const row = rows.get(id);
    if (!row) return null;
    const info = steadyMessage(row, last);
    const changed = asObjects(parts.map((part) => rows.get(part.id)))
      .flatMap((part) => steadyPart(part, row === last && !isCompleted(row) && row.role === "assistant"))
      .filter((part) => this.#lacks(part));
    return changed.length > 0 || this.#lacks(info) ? { info, parts: changed } : null;
  }

  #lacks(row: JsonObject): boolean {
    return this.#rows.get(asText(row.id))?.digest !== digestOf(row);
  }

  #add(record: JsonObject): Buffer {
    this.note(record);
    return Buffer.from(`${JSON.stringify(record)}\n`);
  }
}

const idsOf = ({ id, parts }: Outline["messages"][number]): string[] => [id, ...parts.map((part) => part.id)];
const isCompleted = (message: JsonObject): boolean => Boolean(asObject(message.time).completed);

/** A prompt has all the diffs of its turn, which are written again after each step. They wait for the turn's end. */
function steadyMessage(message: JsonObject, last: JsonObject): JsonObject {
  const isUnderWay = last.parentID === message.id && (!isCompleted(last) || last.finish === "tool-calls");
  return isUnderWay ? { ...message, summary: undefined } : message;
}

/** So does what is still streaming, of which each version would repeat the last. */
function steadyPart(part: JsonObject, isAnswering: boolean): JsonObject[] {
  const { start, end } = asObject(part.time);
  const state = asObject(part.state);
  if (isAnswering && start && !end) return [];
  if (state.status !== "running") return [part];
  return [{ ...part, state: { ...state, metadata: { ...asObject(state.metadata), output: undefined } } }];
}

/** With sorted keys, since an import writes them in another order. */
function digestOf(row: JsonObject): string {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return hash("sha1", JSON.stringify(row, sorted), "base64");
}
