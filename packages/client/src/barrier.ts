import { type Change, Listeners, RejoinError, type ServerFrame } from "@rejoin/protocol";
import type { Connection } from "./connection.ts";
import type { Platform } from "./platform.ts";
import { StateMachine, type Stay } from "./state-machine.ts";
import {
  HEARTBEATS_OF_PATIENCE,
  type Position,
  type ResumeGrant,
  type SubscribeRequest,
  Subscription,
  type SubscriptionEvent,
} from "./subscription.ts";
import { type Requester, requester } from "./timing.ts";

/** What a barrier keeps current, and how that is read. */
export interface Source<Data> {
  /** Whether anyone is looking. If not, a recovery is put off. */
  wanted(): boolean;
  get(): Data | undefined;
  set(data: Data): void;
  subscribeRequest(request: Requester): Promise<SubscribeRequest>;
  /** All of the loaded range. It fails if any part does. */
  read(request: Requester, subscribed: ServerFrame<"subscribed">): Promise<Data>;
  /** Takes the place of `read` after a mend, when the missed changes have already brought the data up to `asOf`. */
  markCurrent(data: Data, asOf: number, subscribed: ServerFrame<"subscribed">): Data;
  /** Null means that the changes do not fit, so something was missed. */
  apply(data: Data, changes: readonly Change[]): Data | null;
  /** The highest head at which any part of the data was read. */
  furthestRead(data: Data): number;
  /** Null leaves the failure standing until `start` is called. */
  nextTry(error: RejoinError, failures: number): NextTry | null;
}

export interface NextTry {
  afterMs: number;
  /** The reader is told of the failure meanwhile. Otherwise the wait counts as part of the cycle. */
  isReported?: boolean;
}

/** Adds what was read to the data, together with the changes that arrived while it was in flight. */
export type Merge<Data> = (data: Data, meanwhile: readonly Change[]) => Data | null;

export type Phase = "live" | "catching-up" | "offline" | "failed" | "removed";

/** Where the data stands, and the highest head at which any part of it was read. */
export type Held = Position & { seen: number };

//                                      ┌──▶ hydrating ──all reads commit──────┐
//  dirty ──▶ preparing ──▶ subscribing ┼──▶ mending ──what changed commits────┼──▶ live
//              ▲               │       └──replay──────────────────────────────┘      │
//              ├──── failed ◀──┘                                                     │
//              └──────────────────────a gap, an expiry, or a lost socket─────────────┘
//
// A generation is one stay in `hydrating` or `mending`. Any transition ends the stay, and with it every read in flight.
type State =
  /** Nothing is subscribed, and the data, if any, is stale. */
  | { name: "dirty" }
  /** Waiting for a socket, and for whatever else the subscription needs. */
  | { name: "preparing" }
  | { name: "subscribing"; subscription: Subscription; resume: ResumeGrant | null }
  | { name: "hydrating"; subscription: Subscription; buffer: Buffered[] }
  /** The data is good as far as it goes, and what has changed since is on its way. */
  | {
      name: "mending";
      subscription: Subscription;
      buffer: Buffered[];
      subscribed: ServerFrame<"subscribed">;
      idleHeartbeats: number;
    }
  | { name: "live"; subscription: Subscription; readsInFlight: Set<Change[]> }
  | { name: "failed"; error: RejoinError; retrying: boolean }
  | { name: "removed" };

type Buffered = { changes: Change[]; to: number };

/** The recovery-generation barrier: keeps some data equal to the server's, whatever the link does. */
export class Barrier<Data> {
  /** Its state, its data or the connection may have changed. */
  readonly changed = new Listeners();
  readonly heartbeats = new Listeners();
  readonly #source: Source<Data>;
  readonly #connection: Connection;
  readonly #platform: Platform;
  readonly #machine: StateMachine<State>;
  /** Where the data stood when it was last live. Null if there is cause to doubt the data, which must then be read whole. */
  #held: Held | null = null;
  #failures = 0;
  #readByLastHeartbeat = 0;

  constructor(source: Source<Data>, connection: Connection, platform: Platform) {
    this.#source = source;
    this.#connection = connection;
    this.#platform = platform;
    this.#machine = new StateMachine<State>({ name: "dirty" }, platform.clock, () => this.changed.emit());
  }

  get state(): State["name"] {
    return this.#machine.state.name;
  }

  /** `live` is claimed only while the data holds all that the server has announced. */
  get phase(): Phase {
    const { state } = this.#machine;
    const { status } = this.#connection;
    if (state.name === "removed") return "removed";
    if (status === "offline" || status === "signed-out") return "offline";
    if (state.name === "failed" && !state.retrying) return "failed";
    return state.name === "live" && status === "online" && state.subscription.current ? "live" : "catching-up";
  }

  /** A cycle is the way from `preparing` to `live`, with any retries that the reader is not told of. */
  get cycling(): boolean {
    const { state } = this.#machine;
    return state.name === "failed"
      ? state.retrying
      : ["preparing", "subscribing", "hydrating", "mending"].includes(state.name);
  }

  get error(): RejoinError | null {
    const { state } = this.#machine;
    return state.name === "failed" ? state.error : null;
  }

  get held(): Held | null {
    const { state } = this.#machine;
    if (state.name !== "live") return this.#held;
    const [{ position }, data] = [state.subscription, this.#source.get()];
    return position && data ? { ...position, seen: this.#source.furthestRead(data) } : null;
  }

  /** For data that is put in its place while nothing is subscribed. */
  set held(held: Held | null) {
    this.#held = held;
  }

  /** Starts a cycle if none owns the data. Otherwise the caller joins the one that does. */
  start(): void {
    if (this.state !== "dirty" && this.state !== "failed") return;
    this.#failures = 0;
    this.renew();
  }

  /** Takes a new generation, with no resume grant: only a committed generation may resume. The server sends only what has changed. */
  renew(): void {
    if (this.state === "removed") return;
    if (this.#source.wanted()) this.#prepare(null);
    else this.stop();
  }

  /** Takes a new generation that trusts nothing which is held. */
  recover(): void {
    this.renew();
    // Last, because leaving `live` records what is held. The new subscription reads this only after an `await`.
    this.#held = null;
  }

  stop(): void {
    if (this.state !== "removed") this.#enter({ name: "dirty" });
  }

  fail(error: RejoinError): void {
    if (error.code === "not_found") {
      this.#enter({ name: "removed" });
      return;
    }
    const next = this.#source.nextTry(error, ++this.#failures);
    this.#enter({ name: "failed", error, retrying: next !== null && !next.isReported }, (stay) => {
      if (next) stay.after(next.afterMs, () => this.renew());
      if (error.retryable) stay.own(this.#connection.opened.add(() => this.start()));
    });
  }

  /** Waits for the cycle under way, if any, and says whether it ended live. */
  async settled(): Promise<boolean> {
    while (this.cycling) await this.changed.next();
    return this.state === "live";
  }

  /** Reads more while live. False means that a recovery overtook the read; a read that fails throws. */
  async extend(read: (request: Requester) => Promise<Merge<Data>>, failures = 0): Promise<boolean> {
    const { state } = this.#machine;
    if (state.name !== "live") return false;
    const stay = this.#machine.stay();
    const meanwhile: Change[] = [];
    state.readsInFlight.add(meanwhile);
    try {
      const merge = await read(requester(stay, failures));
      const data = this.#source.get();
      if (stay.signal.aborted || !this.#commit(data && merge(data, meanwhile))) return false;
      this.changed.emit();
      return true;
    } catch (error) {
      if (stay.signal.aborted) return false;
      throw RejoinError.from(error);
    } finally {
      state.readsInFlight.delete(meanwhile);
    }
  }

  #prepare(resume: ResumeGrant | null): void {
    this.#enter({ name: "preparing" }, (stay) => this.#whileIn(stay, this.#subscribe(resume, stay)));
  }

  async #subscribe(grant: ResumeGrant | null, stay: Stay): Promise<void> {
    const connection = this.#connection;
    await connection.online(stay.signal);
    stay.own(connection.closed.add(() => this.#prepare(grant)));
    const request = await this.#source.subscribeRequest(requester(stay, this.#failures));
    if (stay.signal.aborted) return;

    const { clock } = this.#platform;
    const held = this.#source.get() && this.#held;
    // A grant that is known to have expired is not sent.
    const resume = grant && held && clock.now() < grant.expiresAt ? grant : null;
    const wanted = { ...request, ...held, resumeGrant: resume?.resumeGrant };
    const subscription: Subscription = new Subscription(connection, clock, wanted, (event) =>
      this.#handle(subscription, event),
    );
    this.#enter({ name: "subscribing", subscription, resume });
  }

  #handle(subscription: Subscription, event: SubscriptionEvent): void {
    const { state } = this.#machine;
    switch (event.type) {
      case "subscribed":
        if (event.frame.disposition === "replay" && state.name === "subscribing" && state.resume) {
          this.#enter({ name: "live", subscription, readsInFlight: new Set() });
        } else if (event.frame.changesOnly && this.#source.wanted()) {
          const mending: State = {
            name: "mending",
            subscription,
            buffer: [],
            subscribed: event.frame,
            idleHeartbeats: 0,
          };
          this.#enter(mending);
          if (this.#machine.state === mending) this.#mend(mending);
        } else if (this.#source.wanted()) {
          const hydrating: State = { name: "hydrating", subscription, buffer: [] };
          this.#enter(hydrating, (stay) => this.#whileIn(stay, this.#hydrate(hydrating, event.frame, stay)));
        } else this.stop();
        break;
      case "changes":
        if (event.epochStart !== undefined && this.#mayHaveReadPast(event.epochStart - 1)) this.recover();
        else if (state.name === "hydrating") state.buffer.push(event);
        else if (state.name === "mending") this.#mend(state, event);
        else if (state.name === "live") this.#apply(state, event.changes, event.to);
        break;
      case "heartbeat": {
        // A frame was lost, or there is more than the gateway's window holds.
        const isStuck = state.name === "mending" && ++state.idleHeartbeats > HEARTBEATS_OF_PATIENCE;
        if (isStuck || this.#hasOutlivedItsHistory(event.head)) {
          this.recover();
          break;
        }
        this.heartbeats.emit();
        this.changed.emit();
        break;
      }
      case "disconnected":
        if (state.name === "live") this.#prepare(subscription.grant);
        else if (state.name === "subscribing") this.#prepare(state.resume);
        else this.renew();
        break;
      case "expired":
        this.renew();
        break;
      case "broken":
        this.recover();
        break;
      case "refused":
        this.fail(event.error);
        break;
      case "removed":
        this.#enter({ name: "removed" });
        break;
    }
  }

  /**
   * A new epoch begins after `position`, so the database may have been restored to there. A read can be ahead of the
   * gateway's frames, and if it went past `position` it may hold changes that the database no longer has.
   */
  #mayHaveReadPast(position: number): boolean {
    const { state } = this.#machine;
    const data = this.#source.get();
    return state.name !== "live" || state.readsInFlight.size > 0 || !data || this.#source.furthestRead(data) > position;
  }

  /**
   * A heartbeat that was sent before a read can arrive after it, and so name a lower head. If the next heartbeat's head is
   * still below what was read, the database has lost those changes.
   */
  #hasOutlivedItsHistory(head: number): boolean {
    const data = this.state === "live" ? this.#source.get() : undefined;
    const isLost = data !== undefined && head < this.#readByLastHeartbeat;
    this.#readByLastHeartbeat = data && !isLost ? this.#source.furthestRead(data) : 0;
    return isLost;
  }

  async #hydrate(
    state: State & { name: "hydrating" },
    subscribed: ServerFrame<"subscribed">,
    stay: Stay,
  ): Promise<void> {
    const read = await this.#source.read(requester(stay, this.#failures), subscribed);
    if (stay.signal.aborted) return;

    const released = state.buffer.flatMap(({ changes }) => changes);
    // The reads were made after the subscription. If they are behind it, the database was restored from a backup in
    // between, and the buffer holds changes that it no longer has.
    if (this.#source.furthestRead(read) < subscribed.cursor) this.recover();
    else this.#goLive(state, this.#source.apply(read, released));
  }

  /** Nothing is shown until all has come, since a frame that stops short of the head leaves rows out. */
  #mend(state: State & { name: "mending" }, arrived?: Buffered): void {
    const { subscription, buffer, subscribed } = state;
    if (arrived) buffer.push(arrived);
    state.idleHeartbeats = 0;
    if (!subscription.arrived) return;
    const held = this.#source.get();
    const missed = buffer.flatMap(({ changes }) => changes);
    const mended = held && this.#source.apply(held, missed);
    this.#goLive(state, mended && this.#source.markCurrent(mended, arrived?.to ?? subscribed.cursor, subscribed));
  }

  #goLive({ subscription, buffer }: State & { name: "hydrating" | "mending" }, data: Data | null | undefined): void {
    if (!this.#commit(data)) return;
    this.#failures = 0;
    this.#readByLastHeartbeat = 0;
    const last = buffer.at(-1);
    this.#enter(
      { name: "live", subscription, readsInFlight: new Set() },
      () => last && subscription.markApplied(last.to),
    );
  }

  #apply({ subscription, readsInFlight }: State & { name: "live" }, changes: Change[], to: number): void {
    const data = this.#source.get();
    if (!this.#commit(data && this.#source.apply(data, changes))) return;
    for (const meanwhile of readsInFlight) meanwhile.push(...changes);
    subscription.markApplied(to);
    this.changed.emit();
  }

  /** With nothing to commit, the changes did not fit, and recovery starts. */
  #commit(data: Data | null | undefined): boolean {
    if (data) this.#source.set(data);
    else this.recover();
    return Boolean(data);
  }

  /** A failure counts only if its stay has not ended. */
  #whileIn(stay: Stay, work: Promise<void>): void {
    work.catch((error) => stay.signal.aborted || this.fail(RejoinError.from(error)));
  }

  #enter(next: State, begin?: (stay: Stay) => void): void {
    const left = this.#machine.state;
    this.#held = next.name === "hydrating" ? null : this.held;
    const kept = "subscription" in next ? next.subscription : null;
    if ("subscription" in left && left.subscription !== kept) left.subscription.close();
    this.#machine.enter(next, (stay) => {
      if (next.name !== "dirty" && next.name !== "removed")
        stay.own(this.#connection.changed.add(() => this.changed.emit()));
      begin?.(stay);
    });
  }
}
