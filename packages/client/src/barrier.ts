import { type Change, Listeners, RejoinError, type ServerFrame } from "@rejoin/protocol";
import type { Connection } from "./connection.ts";
import { Machine, type Stay } from "./machine.ts";
import type { Platform } from "./platform.ts";
import { type ResumePoint, type SubscribeRequest, Subscription, type SubscriptionEvent } from "./subscription.ts";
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
  /** Null means that the changes do not fit, so something was missed. */
  project(data: Data, changes: readonly Change[]): Data | null;
  /** The highest head at which any part of the data was read. */
  furthestRead(data: Data): number;
  /** Null leaves the failure standing until `retry`. */
  retryDelayMs(error: RejoinError, failures: number): number | null;
}

/** Adds what was read to the data, together with the changes that arrived while it was in flight. */
export type Merge<Data> = (data: Data, meanwhile: readonly Change[]) => Data | null;

export type Phase = "live" | "catching-up" | "offline" | "failed" | "removed";

//  dirty ──▶ preparing ──▶ subscribing ──fresh, replaced──▶ hydrating ──all reads commit──▶ live
//              ▲               │  └──────────────replay─────────│─────────────────────────▶ │
//              │               └─────────▶ failed ◀─────────────┘                           │
//              └─────────────────────────────┴───────────a gap, or a lost socket────────────┘
//
// A generation is one stay in `hydrating`. Any transition ends the stay, and with it every read in flight.
type State =
  /** Nothing is subscribed, and the data, if any, is stale. */
  | { name: "dirty" }
  /** Waiting for a socket, and for whatever else the subscription needs. */
  | { name: "preparing" }
  | { name: "subscribing"; subscription: Subscription; resume: ResumePoint | null }
  | { name: "hydrating"; subscription: Subscription; buffer: { changes: Change[]; to: number }[] }
  | { name: "live"; subscription: Subscription; readsInFlight: Set<Change[]> }
  | { name: "failed"; error: RejoinError; retrying: boolean }
  | { name: "removed" };

/** The recovery-generation barrier: keeps some data equal to the server's, whatever the link does. */
export class Barrier<Data> {
  /** Its state, its data or the connection may have changed. */
  readonly changed = new Listeners();
  readonly heartbeats = new Listeners();
  readonly #source: Source<Data>;
  readonly #connection: Connection;
  readonly #platform: Platform;
  readonly #machine: Machine<State>;
  #failures = 0;
  #readByLastHeartbeat = 0;

  constructor(source: Source<Data>, connection: Connection, platform: Platform) {
    this.#source = source;
    this.#connection = connection;
    this.#platform = platform;
    this.#machine = new Machine<State>({ name: "dirty" }, platform.clock, () => this.changed.emit());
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

  get cycling(): boolean {
    const { state } = this.#machine;
    return state.name === "failed" ? state.retrying : ["preparing", "subscribing", "hydrating"].includes(state.name);
  }

  get error(): RejoinError | null {
    const { state } = this.#machine;
    return state.name === "failed" ? state.error : null;
  }

  /** Starts a cycle if none owns the data. Otherwise the caller joins the one that does. */
  start(): void {
    if (this.state !== "dirty" && this.state !== "failed") return;
    this.#failures = 0;
    this.recover();
  }

  /** Takes a new generation, with no resume grant: only a committed generation may resume. */
  recover(): void {
    if (this.state === "removed") return;
    if (this.#source.wanted()) this.#prepare(null);
    else this.stop();
  }

  stop(): void {
    if (this.state !== "removed") this.#enter({ name: "dirty" });
  }

  fail(error: RejoinError): void {
    if (error.code === "not_found") {
      this.#enter({ name: "removed" });
      return;
    }
    const delayMs = this.#source.retryDelayMs(error, ++this.#failures);
    this.#enter({ name: "failed", error, retrying: delayMs !== null }, (stay) => {
      if (delayMs !== null) stay.after(delayMs, () => this.recover());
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

  #prepare(resume: ResumePoint | null): void {
    this.#enter({ name: "preparing" }, (stay) => this.#whileIn(stay, this.#subscribe(resume, stay)));
  }

  async #subscribe(point: ResumePoint | null, stay: Stay): Promise<void> {
    const connection = this.#connection;
    await connection.online(stay.signal);
    stay.own(connection.closed.add(() => this.#prepare(point)));
    const request = await this.#source.subscribeRequest(requester(stay, this.#failures));
    if (stay.signal.aborted) return;

    const { clock } = this.#platform;
    const data = this.#source.get();
    // A grant that is known to have expired is not sent.
    const resume = point && data && clock.now() < point.expiresAt ? point : null;
    const position = resume && data && { ...resume.position, seen: this.#source.furthestRead(data) };
    const subscription: Subscription = new Subscription(connection, clock, { ...request, ...position }, (event) =>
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
        } else if (this.#source.wanted()) {
          const hydrating: State = { name: "hydrating", subscription, buffer: [] };
          this.#enter(hydrating, (stay) => this.#whileIn(stay, this.#hydrate(hydrating, event.frame, stay)));
        } else this.stop();
        break;
      case "changes":
        if (event.epochStart !== undefined && this.#mayHaveReadPast(event.epochStart - 1)) this.recover();
        else if (state.name === "hydrating") state.buffer.push(event);
        else if (state.name === "live") this.#apply(state, event.changes, event.to);
        break;
      case "heartbeat":
        if (this.#hasOutlivedItsHistory(event.head)) {
          this.recover();
          break;
        }
        this.heartbeats.emit();
        this.changed.emit();
        break;
      case "disconnected":
        if (state.name === "live") this.#prepare(subscription.resumePoint);
        else if (state.name === "subscribing") this.#prepare(state.resume);
        else this.recover();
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

  /** A read can be ahead of the gateway's frames, and so hold what a restore of the database has since undone. */
  #mayHaveReadPast(position: number): boolean {
    const { state } = this.#machine;
    const data = this.#source.get();
    return state.name !== "live" || state.readsInFlight.size > 0 || !data || this.#source.furthestRead(data) > position;
  }

  /** One heartbeat can be older than a read. If the next is behind that read too, the database has lost it. */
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
    const { subscription, buffer } = state;
    const read = await this.#source.read(requester(stay, this.#failures), subscribed);
    if (stay.signal.aborted) return;

    const released = buffer.flatMap(({ changes }) => changes);
    if (!this.#commit(this.#source.project(read, released))) return;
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
    if (!this.#commit(data && this.#source.project(data, changes))) return;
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
    const kept = "subscription" in next ? next.subscription : null;
    if ("subscription" in left && left.subscription !== kept) left.subscription.close();
    this.#machine.enter(next, (stay) => {
      if (next.name !== "dirty" && next.name !== "removed")
        stay.own(this.#connection.changed.add(() => this.changed.emit()));
      begin?.(stay);
    });
  }
}
