import type { JsonObject, MessagePatch } from "@rejoin/protocol";
import type { ReaderMemory } from "./memory.ts";
import type { SeenIds } from "./seen-ids.ts";

/** Far more than any model asks for at once. */
const MAX_OPEN_CALLS = 1000;
/** News of a call can come just after its result, and a result just after its turn. */
const REMEMBERED_CALLS = 8;

export interface ToolResult {
  output?: unknown;
  failed?: boolean;
  /** Of a command, if its output does not have it. */
  exitCode?: unknown;
  /** It was cut off, and the agent has only stood in for its result. */
  unfinished?: boolean;
  subagent?: string;
}

interface Call {
  id: string;
  message: MessagePatch;
  diffs: MessagePatch[];
  hasResult: boolean;
  hasFailed: boolean;
}

interface Rows {
  put(message: MessagePatch): MessagePatch;
  remove(id: string): void;
}

/**
 * Follows each tool call to its end. Its diffs stay `interrupted`, which shows them as proposed, until a result says
 * that they were made. A call whose turn ends without one is `interrupted` too.
 */
export class ToolCalls {
  readonly #rows: Rows;
  readonly #seen: SeenIds;
  readonly #state: { open: Map<string, Call>; closed: Call[] };

  constructor(memory: ReaderMemory, rows: Rows) {
    this.#rows = rows;
    this.#seen = memory.seen("calls");
    this.#state = memory.keep("calls", { open: new Map(), closed: [] });
  }

  has(id: string): boolean {
    return this.#seen.has(id);
  }

  /** The data of a call that has had no result. */
  awaited(id: string): JsonObject | null {
    const call = this.#find(id);
    return call && !call.hasResult ? (call.message.data ?? null) : null;
  }

  open(id: string, message: MessagePatch, diffs: MessagePatch[]): void {
    const { open } = this.#state;
    const displaced = open.size < MAX_OPEN_CALLS ? open.get(id) : open.values().next().value;
    if (displaced) this.#giveUp(displaced);
    if (id) this.#seen.add(id);
    open.set(id, { id, message, diffs, hasResult: false, hasFailed: false });
  }

  /** False if the call has had a result already. */
  finish(id: string, { output, failed = false, exitCode, unfinished, subagent }: ToolResult): boolean {
    const call = this.#find(id);
    if (!call || call.hasResult) return false;
    call.hasResult = true;
    call.hasFailed ||= failed;
    this.#close(call);
    const data: JsonObject = subagent ? { output, subagent } : { output };
    if (Number.isSafeInteger(exitCode)) data.exitCode = exitCode;
    if (unfinished) this.#change(call, data, "interrupted");
    else this.#settle(call, data);
    return true;
  }

  /** For a failure that is recorded apart from the result, before it or just after. */
  fail(id: string): void {
    const call = this.#find(id);
    if (!call || call.hasFailed) return;
    call.hasFailed = true;
    if (call.hasResult) this.#settle(call, {});
  }

  nameSubagent(id: string, subagent: string): void {
    const call = this.#find(id);
    if (call && call.message.data?.subagent !== subagent) this.#change(call, { subagent });
  }

  /** Their turn is over, so the calls that still wait never finished. */
  abandon(): void {
    for (const call of this.#state.open.values()) this.#giveUp(call);
  }

  #find(id: string): Call | undefined {
    return this.#state.open.get(id) ?? this.#state.closed.find((call) => id && call.id === id);
  }

  #close(call: Call): void {
    const { open, closed } = this.#state;
    if (open.delete(call.id) && closed.unshift(call) > REMEMBERED_CALLS) closed.pop();
  }

  #giveUp(call: Call): void {
    this.#close(call);
    if (call.hasFailed) this.#settle(call, {});
    else this.#change(call, {}, "interrupted");
  }

  #settle(call: Call, data: JsonObject): void {
    this.#change(call, { state: call.hasFailed ? "failed" : "completed", ...data }, "complete");
    // An edit that failed changed nothing.
    if (call.hasFailed) for (const { id } of call.diffs.splice(0)) this.#rows.remove(id);
    for (const diff of call.diffs) this.#rows.put({ ...diff, status: "complete" });
  }

  #change(call: Call, data: JsonObject, status = call.message.status): void {
    // A spread of two objects is several times slower, and this runs for every call.
    call.message = this.#rows.put({ ...call.message, data: Object.assign({}, call.message.data, data), status });
  }
}
