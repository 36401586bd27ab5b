import type { JsonObject } from "@rejoin/protocol";
import { asCount, asObject, asText } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";

/** Copying takes far less, and no model answers so soon after a thread is made. */
const COPYING_MS = 1000;

interface State {
  hasHeader: boolean;
  isCopying: boolean;
  began: number;
  firstOwnOrdinal: number;
  hasOtherHeader: boolean;
  turn: "none yet" | "open" | "ended";
}

const atStart = (): State => ({
  hasHeader: false,
  isCopying: false,
  began: 0,
  firstOwnOrdinal: 0,
  hasOtherHeader: false,
  turn: "none yet",
});

/** The thread that started this one as its subagent. */
export function parentOf(meta: JsonObject): string {
  const spawn = asObject(asObject(asObject(meta.source).subagent).thread_spawn);
  return asText(meta.parent_thread_id) || asText(spawn.parent_thread_id);
}

/** A fork or a subagent can begin with a copy of its parent's records, dated afresh. This finds where the copy ends. */
export class CopiedHistory {
  readonly #state: State;

  constructor(memory: ReaderMemory) {
    this.#state = memory.keep("copied history", atStart());
  }

  /** Of the record that was read last. */
  get isCopying(): boolean {
    return this.#state.isCopying;
  }

  beginFile(): void {
    Object.assign(this.#state, atStart());
  }

  read(record: JsonObject, payload: JsonObject): void {
    const state = this.#state;
    if (record.type === "session_meta") this.#readHeader(payload);
    else if (state.isCopying) state.isCopying = !this.#isOwn(record, payload);
    if (payload.type === "task_started") state.turn = "open";
    else if (payload.type === "task_complete" || payload.type === "turn_aborted") state.turn = "ended";
  }

  #readHeader(meta: JsonObject): void {
    const state = this.#state;
    state.hasOtherHeader = state.hasHeader;
    if (state.hasHeader) return;
    state.hasHeader = true;
    state.began = timeIn(meta.id) ?? Date.parse(asText(meta.timestamp));
    state.firstOwnOrdinal = asCount(meta.subagent_history_start_ordinal);
    state.isCopying = !meta.history_base && Boolean(state.firstOwnOrdinal || meta.forked_from_id || parentOf(meta));
  }

  /** By the surest mark that this version writes. */
  #isOwn({ ordinal, timestamp }: JsonObject, event: JsonObject): boolean {
    const { began, firstOwnOrdinal, hasOtherHeader, turn } = this.#state;
    if (firstOwnOrdinal && typeof ordinal === "number") return ordinal >= firstOwnOrdinal;
    if (event.type !== "task_started") {
      return turn === "none yet" && !(Date.parse(asText(timestamp)) <= began + COPYING_MS);
    }
    const started =
      timeIn(event.turn_id) ?? (asCount(event.started_at) ? asCount(event.started_at) * 1000 + 999 : null);
    if (started !== null) return started >= began;
    // A subagent is started during a turn, so the copy ends with one that is still open.
    return !hasOtherHeader || turn === "open";
  }
}

/** A UUID of version 7 begins with the time at which it was made. */
function timeIn(id: unknown): number | null {
  const [, high, low] = /^([0-9a-f]{8})-([0-9a-f]{4})-7/.exec(asText(id)) ?? [];
  return high ? Number.parseInt(high + low, 16) : null;
}
