import {
  type Clock,
  LEASE_MS,
  Listeners,
  MAX_TURN_ERROR_LENGTH,
  type MessagePatch,
  newId,
  type Op,
  OVER_QUOTA,
  pause,
  RejoinError,
  type Usage,
} from "@rejoin/protocol";
import type { Api } from "../api.ts";
import type { Platform } from "../platform.ts";
import { backoffMs, patienceMs } from "../timing.ts";
import { Backlog } from "./backlog.ts";

/** With nothing to write, it still writes this often, which is how it hears of a Stop. */
const QUIET_MS = 1000;
const RENEW_MS = LEASE_MS / 3;
/** Short enough to try another gateway before the lease lapses. */
const WRITE_PATIENCE_MS = 4000;
/** Backing off further, it could miss the time that a restarted server gives writers to come back. */
const MAX_BACKOFF_STEPS = 3;

export interface TurnOptions {
  id?: string;
  /** Past this much that is not confirmed, the turn fails. About 16 million characters by default. */
  maxBacklog?: number;
  /** After this long without reaching the server, it gives up. Ten minutes by default. */
  maxOutageMs?: number;
  /** Told when writes begin to fail and when they succeed again. By default it warns on the console. */
  onStatus?(status: WriterStatus): void;
}

export interface WriterStatus {
  /** `lost` is final: what was in the backlog has not been stored. */
  state: "writing" | "retrying" | "lost";
  /** About how many characters wait. */
  backlog: number;
  error: RejoinError | null;
}

export interface TurnEnding {
  status?: "completed" | "cancelled" | "failed";
  usage?: Usage;
  error?: string;
}

/** Writes one turn, and holds its lease. Its methods return at once, and what they say is stored once and in order. */
export class TurnWriter {
  readonly id: string;
  readonly conversationId: string;
  readonly #api: Api;
  readonly #platform: Pick<Platform, "clock" | "random">;
  readonly #options: Required<Omit<TurnOptions, "id">>;
  readonly #abort = new AbortController();
  readonly #backlog = new Backlog();
  readonly #streaming = new Set<string>();
  readonly #progressed = new Listeners();
  readonly #producer = { id: newId(), n: 0 };
  #wakeUp = new AbortController();
  #isEnding = false;
  /** Set once nothing more will be sent. */
  #outcome: { error: RejoinError | null } | undefined;

  constructor(
    api: Api,
    platform: Pick<Platform, "clock" | "random">,
    conversationId: string,
    options: TurnOptions = {},
  ) {
    const { id = newId(), maxBacklog = 16 * 1024 * 1024, maxOutageMs = 600_000, onStatus = warn } = options;
    this.id = id;
    this.conversationId = conversationId;
    this.#api = api;
    this.#platform = platform;
    this.#options = { maxBacklog, maxOutageMs, onStatus };
    this.#backlog.add({ type: "turn.put", turn: { id, status: "running" } });
    // Not at once, so that what is written next shares the first commit.
    queueMicrotask(() => void this.#run(platform.clock));
  }

  /** Aborted by Stop, and whenever the turn cannot go on. Its `reason` is a `RejoinError`. Later writes are dropped. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** The message belongs to this turn, unless it says otherwise. */
  put(message: MessagePatch): void {
    if (!this.#add({ type: "message.put", message: { turnId: this.id, ...message } })) return;
    if (message.status === "streaming") this.#streaming.add(message.id);
    else if (message.status) this.#streaming.delete(message.id);
  }

  append(id: string, text: string): void {
    if (text) this.#add({ type: "message.append", id, text });
  }

  delete(id: string): void {
    if (this.#add({ type: "message.delete", id })) this.#streaming.delete(id);
  }

  /** Resolves once all that was written is committed, or the turn has been stopped. Rejects if it never will be. */
  async flush(): Promise<void> {
    while (!this.#outcome && !this.#backlog.isEmpty) await this.#progressed.next();
    if (this.#outcome?.error) throw this.#outcome.error;
  }

  /** Ends the turn and its streaming messages, unless it has ended already, and flushes. */
  end(ending: TurnEnding = {}): Promise<void> {
    this.#addEnding(ending);
    return this.flush();
  }

  #add(op: Op): boolean {
    if (this.signal.aborted) return false;
    if (this.#isEnding) throw new Error("The turn has been ended.");
    this.#backlog.add(op);
    this.#wakeUp.abort();
    if (this.#backlog.length > this.#options.maxBacklog) {
      // The ending waits until the caller has noted whether this op's message is streaming. The backlog is still delivered.
      const error = new RejoinError("too_large", "The answer got too far ahead of what could be stored.");
      queueMicrotask(() => this.#addEnding({ status: "failed", error: error.message }));
      this.#abort.abort(error);
    }
    return true;
  }

  #addEnding({ status = "completed", usage, error }: TurnEnding): void {
    if (this.#isEnding || this.#outcome) return;
    this.#isEnding = true;
    const reason: RejoinError | undefined = this.signal.reason;
    const turn = reason ? { status: "failed" as const, error: reason.message } : { status, error };
    const last = ({ completed: "complete", cancelled: "interrupted", failed: "failed" } as const)[turn.status];
    for (const id of this.#streaming) this.#backlog.add({ type: "message.put", message: { id, status: last } });
    const words = turn.error?.slice(0, MAX_TURN_ERROR_LENGTH);
    this.#backlog.add({ type: "turn.put", turn: { id: this.id, status: turn.status, usage, error: words } });
    this.#wakeUp.abort();
  }

  async #run(clock: Clock): Promise<void> {
    let renewAt = 0;
    try {
      while (!(this.#isEnding && this.#backlog.isEmpty)) {
        this.#wakeUp = new AbortController();
        if (this.#backlog.isEmpty) await pause(clock, QUIET_MS, this.#wakeUp.signal);
        const isRenewalDue = renewAt > 0 && clock.now() >= renewAt;
        const ops = isRenewalDue ? [] : this.#backlog.take();
        await this.#send(ops);
        if (ops.length === 0 || ops.some(({ type }) => type === "turn.put")) renewAt = clock.now() + RENEW_MS;
        this.#backlog.confirm();
        this.#progressed.emit();
      }
      this.#outcome = { error: null };
    } catch (thrown) {
      await this.#giveUp(RejoinError.from(thrown));
    }
    this.#progressed.emit();
  }

  /** Resends under the same number, which the server applies once. */
  async #send(ops: Op[]): Promise<void> {
    const { clock, random } = this.#platform;
    const producer = { ...this.#producer, n: this.#producer.n + 1 };
    const write = { conversationId: this.conversationId, ops, producer, lease: { turnId: this.id } };
    const giveUpAt = clock.now() + this.#options.maxOutageMs;
    for (let failures = 0; ; failures++) {
      try {
        await this.#api.call("write", write, { signal: AbortSignal.timeout(patienceMs(WRITE_PATIENCE_MS, failures)) });
        this.#producer.n++;
        if (failures > 0) this.#report("writing", null);
        return;
      } catch (thrown) {
        const error = RejoinError.from(thrown);
        if (!error.retryable || clock.now() >= giveUpAt) throw error;
        if (failures === 0) this.#report("retrying", error);
        await new Promise<void>((resolve) =>
          clock.after(backoffMs(Math.min(failures, MAX_BACKOFF_STEPS), random), resolve),
        );
      }
    }
  }

  async #giveUp(error: RejoinError): Promise<void> {
    const isStop = error.reason === "cancelled";
    this.#abort.abort(error);
    if (!isStop) this.#report("lost", error);
    this.#backlog.clear();
    this.#outcome = { error: isStop ? null : error };
    // An op was refused, and the turn is still open. If this fails too, its lease lapses.
    const hasEnded = error.reason && error.reason !== OVER_QUOTA;
    if (error.retryable || hasEnded || this.#producer.n === 0) return;
    const { conversationId, id } = this;
    const failed: Op = { type: "turn.put", turn: { id, status: "failed", error: error.message } };
    await this.#api
      // Cancelling also ends whichever of the turn's messages were stored as streaming.
      .call("cancelTurn", { conversationId, turnId: id })
      .then(() => this.#api.call("write", { conversationId, ops: [failed] }))
      .catch(() => {});
  }

  #report(state: WriterStatus["state"], error: RejoinError | null): void {
    this.#options.onStatus({ state, error, backlog: this.#backlog.length });
  }
}

function warn({ state, backlog, error }: WriterStatus): void {
  const words = {
    writing: "Writing again.",
    retrying: `${error?.message} The turn is kept in memory meanwhile.`,
    lost: `${error?.message} About ${backlog} characters were not stored.`,
  };
  console.warn(`Rejoin: ${words[state]}`);
}
