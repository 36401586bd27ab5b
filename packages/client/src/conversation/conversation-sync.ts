import { type Cancel, type Change, Listeners, RejoinError } from "@rejoin/protocol";
import type { Api } from "../api.ts";
import type { Connection } from "../connection.ts";
import { Machine, type Stay } from "../machine.ts";
import type { Platform } from "../platform.ts";
import { type SubscribeRequest, Subscription, type SubscriptionEvent } from "../subscription.ts";
import { backoffMs } from "../timing.ts";
import { Reads } from "./reads.ts";
import { type Receipt, receiptFor } from "./receipt.ts";
import { furthestRead, project, type Snapshot, withOlder } from "./snapshot.ts";

export const MAX_RETRIES = 3;

/** Where snapshots are kept. A `Map` will do. */
export interface SnapshotCache {
  get(conversationId: string): Snapshot | undefined;
  set(conversationId: string, snapshot: Snapshot): void;
  delete(conversationId: string): void;
}

export interface SyncContext {
  api: Api;
  connection: Connection;
  platform: Platform;
  snapshots: SnapshotCache;
}

export interface SyncStatus {
  /** `live` is claimed only while the snapshot holds all that the server has announced. */
  phase: "live" | "catching-up" | "offline" | "failed" | "removed";
  error: RejoinError | null;
  older: "idle" | "loading" | "failed";
  /** Of the last recovery. Each recovery makes a new object. */
  receipt: Receipt | null;
}

//  dirty ──▶ subscribing ──fresh, replaced──▶ hydrating ──all reads commit──▶ live
//              ▲   │  └───────────────replay─────────│──────────────────────▶ │
//              │   └──────────▶ failed ◀─────────────┘                        │
//              └──────────────────┴────────────a gap, or a lost socket────────┘
//
// A generation is one stay in `hydrating`. Any transition ends the stay, and with it every read in flight.
type State =
  /** Nothing is mounted and the snapshot, if any, is stale. The next mount hydrates. */
  | { name: "dirty" }
  | { name: "subscribing"; subscription: Subscription; resume: Resume }
  | { name: "hydrating"; subscription: Subscription; buffer: { changes: Change[]; to: number }[] }
  | { name: "live"; subscription: Subscription; older: Older }
  | { name: "failed"; error: RejoinError; retrying: boolean }
  | { name: "removed" };

type Resume = Omit<SubscribeRequest, "conversationId"> | null;
type Older = { name: "idle" | "failed" } | { name: "loading"; meanwhile: Change[]; done: Promise<void> };

/** Keeps one conversation's snapshot equal to the server's, through the recovery-generation barrier. */
export class ConversationSync {
  readonly changed = new Listeners();
  readonly #id: string;
  readonly #context: SyncContext;
  readonly #machine: Machine<State>;
  #status: SyncStatus = { phase: "catching-up", error: null, older: "idle", receipt: null };
  #views = 0;
  #failures = 0;
  /** What the reader last saw as live, kept until there is a receipt to make from it. */
  #leftAt: Snapshot | undefined;

  constructor(conversationId: string, context: SyncContext) {
    this.#id = conversationId;
    this.#context = context;
    this.#machine = new Machine<State>({ name: "dirty" }, context.platform.clock, () => this.#publish());
  }

  get status(): SyncStatus {
    return this.#status;
  }

  get snapshot(): Snapshot | undefined {
    return this.#context.snapshots.get(this.#id);
  }

  get mounted(): boolean {
    return this.#views > 0;
  }

  mount(): Cancel {
    this.#views++;
    const { connection } = this.#context;
    const stops = [connection.changed.add(() => this.#publish()), connection.opened.add(() => this.retry())];
    if (this.#machine.state.name === "dirty") this.#recover();
    this.retry();
    this.#publish();
    return () => {
      for (const stop of stops) stop();
      if (--this.#views === 0) this.#status = { ...this.#status, receipt: null };
    };
  }

  /** Only one cycle owns a conversation: unless the last one failed, this leaves it to finish. */
  retry(): void {
    if (this.#machine.state.name !== "failed") return;
    this.#failures = 0;
    this.#recover();
  }

  /** Loads one more page of history, if the conversation is live. Calls made meanwhile share that page. */
  async loadOlder(): Promise<void> {
    const { state } = this.#machine;
    if (state.name !== "live" || !this.snapshot?.messages.hasOlder) return;
    if (state.older.name !== "loading") {
      const meanwhile: Change[] = [];
      state.older = { name: "loading", meanwhile, done: this.#readOlder(state, this.snapshot, meanwhile) };
      this.#publish();
    }
    if (state.older.name === "loading") await state.older.done;
  }

  /** Drops the subscription and the snapshot. */
  release(): void {
    if (this.#machine.state.name !== "removed") this.#enter({ name: "dirty" });
    this.#leftAt = undefined;
    this.#context.snapshots.delete(this.#id);
  }

  /** Starts afresh, with no resume grant: only a committed generation may resume. */
  #recover(): void {
    if (this.mounted) this.#subscribe(null);
    else this.#enter({ name: "dirty" });
  }

  #subscribe(resume: Resume): void {
    const { connection, platform } = this.#context;
    const request = { conversationId: this.#id, ...resume };
    const subscription: Subscription = new Subscription(connection, platform.clock, request, (event) =>
      this.#handle(subscription, event),
    );
    this.#enter({ name: "subscribing", subscription, resume });
  }

  #handle(subscription: Subscription, event: SubscriptionEvent): void {
    const { state } = this.#machine;
    switch (event.type) {
      case "subscribed":
        if (event.frame.disposition === "replay" && state.name === "subscribing" && state.resume) {
          this.#enter({ name: "live", subscription, older: { name: "idle" } });
        } else if (this.mounted) {
          const hydrating: State = { name: "hydrating", subscription, buffer: [] };
          this.#enter(hydrating, (stay) => void this.#hydrate(hydrating, stay));
        } else this.#enter({ name: "dirty" });
        break;
      case "changes":
        if (state.name === "hydrating") state.buffer.push(event);
        else if (state.name === "live") this.#apply(state, event.changes, event.to);
        break;
      case "heartbeat":
        this.#publish();
        break;
      case "disconnected":
        if (state.name === "live" && this.snapshot) {
          this.#subscribe({ ...subscription.resumePoint, seen: furthestRead(this.snapshot) });
        } else if (state.name === "subscribing") this.#subscribe(state.resume);
        else this.#recover();
        break;
      case "broken":
        this.#recover();
        break;
      case "refused":
        this.#fail(event.error);
        break;
      case "removed":
        this.#enter({ name: "removed" });
        break;
    }
  }

  async #hydrate({ subscription, buffer }: State & { name: "hydrating" }, stay: Stay): Promise<void> {
    let read: Snapshot;
    try {
      read = await new Reads(this.#context.api, this.#id, stay, this.#failures).snapshot(this.snapshot);
    } catch (error) {
      if (!stay.signal.aborted) this.#fail(RejoinError.from(error));
      return;
    }
    if (stay.signal.aborted) return;

    const released = buffer.flatMap(({ changes }) => changes);
    if (!this.#commit(project(read, released))) return;
    const last = buffer.at(-1);
    if (last) subscription.markApplied(last.to);
    this.#failures = 0;
    this.#enter({ name: "live", subscription, older: { name: "idle" } });
  }

  #apply({ subscription, older }: State & { name: "live" }, changes: Change[], to: number): void {
    if (!this.#commit(this.snapshot && project(this.snapshot, changes))) return;
    if (older.name === "loading") older.meanwhile.push(...changes);
    subscription.markApplied(to);
    this.#publish();
  }

  async #readOlder(state: State & { name: "live" }, loaded: Snapshot, meanwhile: Change[]): Promise<void> {
    const stay = this.#machine.stay();
    const failures = state.older.name === "failed" ? MAX_RETRIES : 0;
    const older = await new Reads(this.#context.api, this.#id, stay, failures).older(loaded).catch(() => null);
    if (stay.signal.aborted) return;
    if (older && !this.#commit(this.snapshot && withOlder(this.snapshot, older, meanwhile))) return;
    state.older = { name: older ? "idle" : "failed" };
    this.#publish();
  }

  /** With no snapshot to commit, the changes did not fit, and recovery starts. */
  #commit(snapshot: Snapshot | null | undefined): boolean {
    if (snapshot) this.#context.snapshots.set(this.#id, snapshot);
    else this.#recover();
    return Boolean(snapshot);
  }

  #fail(error: RejoinError): void {
    if (error.code === "not_found") {
      this.#enter({ name: "removed" });
      return;
    }
    const retrying = error.retryable && ++this.#failures <= MAX_RETRIES;
    this.#enter({ name: "failed", error, retrying }, (stay) => {
      if (retrying) stay.after(backoffMs(this.#failures, this.#context.platform.random), () => this.#recover());
    });
  }

  #enter(next: State, begin?: (stay: Stay) => void): void {
    const left = this.#machine.state;
    if (left.name === "live") this.#leftAt ??= this.snapshot;
    const kept = "subscription" in next ? next.subscription : null;
    if ("subscription" in left && left.subscription !== kept) left.subscription.close();
    this.#machine.enter(next, begin);
  }

  #publish(): void {
    const { state } = this.#machine;
    const phase = this.#phase();
    let { receipt } = this.#status;
    if (phase === "live" && this.#leftAt && this.snapshot) {
      if (this.mounted) receipt = receiptFor(this.#leftAt, this.snapshot);
      this.#leftAt = undefined;
    }
    const error = state.name === "failed" ? state.error : null;
    const older = state.name === "live" ? state.older.name : "idle";
    const last = this.#status;
    if (phase === last.phase && error === last.error && older === last.older && receipt === last.receipt) return;
    this.#status = { phase, error, older, receipt };
    this.changed.emit();
  }

  #phase(): SyncStatus["phase"] {
    const { state } = this.#machine;
    const { status } = this.#context.connection;
    if (state.name === "removed") return "removed";
    if (status === "offline" || status === "signed-out") return "offline";
    if (state.name === "failed" && !state.retrying) return "failed";
    return state.name === "live" && status === "online" && state.subscription.current ? "live" : "catching-up";
  }
}
