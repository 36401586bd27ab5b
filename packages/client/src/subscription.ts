import {
  type Cancel,
  type Change,
  type ClientFrame,
  type Clock,
  newId,
  RejoinError,
  readChanges,
  type ServerFrame,
} from "@rejoin/protocol";
import type { Connection } from "./connection.ts";
import { expiryOf } from "./timing.ts";

/** One heartbeat can overtake a frame that is being read from the feed. Two in a row mean that it was lost. */
export const HEARTBEATS_OF_PATIENCE = 2;

/** An ACK costs the gateway more than a token does. Its window is 4 MiB, so appends can wait for one this long. */
const LAZY_ACK = { ms: 2000, length: 64 * 1024 };

export type SubscribeRequest = Omit<ClientFrame<"subscribe">, "type" | "sub">;

export type SubscriptionEvent =
  | { type: "subscribed"; frame: ServerFrame<"subscribed"> }
  /** These changes follow straight on from the last ones. `epochStart` is given if a new epoch begins among them. */
  | { type: "changes"; changes: Change[]; to: number; epochStart: number | undefined }
  | { type: "heartbeat"; head: number }
  /** The stream can no longer be trusted. */
  | { type: "broken" }
  /** Its grant has run out. All that it has delivered still holds. */
  | { type: "expired" }
  | { type: "refused"; error: RejoinError }
  | { type: "disconnected" }
  | { type: "removed" };

/** How far some rows are current. It never expires. */
export interface Position {
  mark: string | undefined;
  after: number;
}

export interface ResumeGrant {
  resumeGrant: string;
  expiresAt: number;
}

interface Stream {
  mark: string | undefined;
  /** The furthest position that the server has announced. */
  head: number;
  received: number;
  applied: number;
  acknowledged: number;
  ackInFlight: boolean;
  /** Before this time, appends alone call for no ACK, unless there is more of their text than `ackCredit`. */
  ackDueAt: number;
  ackCredit: number;
  grant: string;
  refreshGrantAt: number;
  grantExpiresAt: number;
}

/**
 * One `subscribe` on one socket. It checks that frames are unbroken, acknowledges those that are applied, and keeps
 * the resume grant fresh. It never resubscribes: its owner closes it and makes another, under a new name.
 */
export class Subscription {
  readonly #sub = newId(10);
  readonly #connection: Connection;
  readonly #clock: Clock;
  readonly #emit: (event: SubscriptionEvent) => void;
  readonly #stopListening: Cancel[];
  #stream: Stream | null = null;
  #fruitlessHeartbeats = 0;

  constructor(
    connection: Connection,
    clock: Clock,
    request: SubscribeRequest,
    emit: (event: SubscriptionEvent) => void,
  ) {
    this.#connection = connection;
    this.#clock = clock;
    this.#emit = emit;
    this.#stopListening = [
      connection.closed.add(() => emit({ type: "disconnected" })),
      connection.frames.add((frame) => this.#receive(frame)),
    ];
    connection.send({ type: "subscribe", sub: this.#sub, inParts: true, ...request });
  }

  /** All that the server has announced has been applied. */
  get current(): boolean {
    return this.#stream !== null && this.#stream.applied >= this.#stream.head;
  }

  /** All that the server has announced has been received. */
  get arrived(): boolean {
    return this.#stream !== null && this.#stream.received >= this.#stream.head;
  }

  get position(): Position | null {
    return this.#stream && { mark: this.#stream.mark, after: this.#stream.applied };
  }

  get grant(): ResumeGrant | null {
    return this.#stream && { resumeGrant: this.#stream.grant, expiresAt: this.#stream.grantExpiresAt };
  }

  /** Only what is applied is acknowledged, so the gateway's window bounds whatever the owner buffers. */
  markApplied(to: number): void {
    if (!this.#stream) return;
    this.#stream.applied = to;
    this.#acknowledge(this.#stream);
  }

  close(): void {
    for (const stop of this.#stopListening) stop();
    this.#connection.send({ type: "unsubscribe", sub: this.#sub });
  }

  #receive(frame: ServerFrame): void {
    if (frame.type === "heads") this.#heartbeat(frame.heads[this.#sub]);
    if (!("sub" in frame) || frame.sub !== this.#sub) return;
    switch (frame.type) {
      case "subscribed": {
        const { cursor, watermark, mark } = frame;
        const positions = { mark, head: watermark, received: cursor, applied: cursor, acknowledged: cursor };
        this.#stream = { ...positions, ackInFlight: false, ackDueAt: 0, ackCredit: 0, ...this.#grantFrom(frame) };
        this.#fruitlessHeartbeats = 0;
        this.#emit({ type: "subscribed", frame });
        break;
      }
      case "changes":
        this.#changes(frame);
        break;
      case "acked":
        if (!this.#stream) break;
        Object.assign(this.#stream, { acknowledged: frame.seq, ackInFlight: false, ...this.#grantFrom(frame) });
        this.#acknowledge(this.#stream);
        break;
      case "removed":
        this.#emit({ type: "removed" });
        break;
      case "error":
        // Once subscribed, an error is a refused ACK, or the gateway giving the stream up.
        if (this.#stream) this.#emit({ type: frame.error.reason === "expired" ? "expired" : "broken" });
        else this.#emit({ type: "refused", error: RejoinError.fromWire(frame.error) });
        break;
    }
  }

  #changes({ from, to, head = to, changes: unread, epochStart }: ServerFrame<"changes">): void {
    const stream = this.#stream;
    const changes = readChanges(unread);
    if (!stream || from !== stream.received || !changes) {
      this.#emit({ type: "broken" });
      return;
    }
    stream.received = to;
    stream.head = Math.max(stream.head, head);
    this.#fruitlessHeartbeats = 0;
    for (const change of changes)
      stream.ackCredit -= change.type === "message.append" ? change.text.length : LAZY_ACK.length;
    this.#emit({ type: "changes", changes, to, epochStart });
  }

  #heartbeat(head: number | undefined): void {
    const stream = this.#stream;
    if (!stream) {
      if (++this.#fruitlessHeartbeats <= HEARTBEATS_OF_PATIENCE) return;
      this.#emit({ type: "refused", error: new RejoinError("upstream_failure", "The server did not answer in time.") });
      return;
    }
    // While frames wait unapplied the gateway's window may be full, and then its silence is no fault.
    const starved = head !== undefined && head > stream.received && stream.applied === stream.received;
    this.#fruitlessHeartbeats = starved ? this.#fruitlessHeartbeats + 1 : 0;
    if (head === undefined || head < stream.received || this.#fruitlessHeartbeats >= HEARTBEATS_OF_PATIENCE) {
      this.#emit({ type: "broken" });
      return;
    }
    stream.head = head;
    // The last ACK or its reply may have been lost.
    stream.ackInFlight = false;
    stream.ackCredit = 0;
    this.#emit({ type: "heartbeat", head });
    this.#acknowledge(stream, this.#clock.now() >= stream.refreshGrantAt);
  }

  /** ACKs are cumulative, so one in flight is enough. Repeating the last one refreshes an idle stream's grant. */
  #acknowledge(stream: Stream, evenIfRepeated = false): void {
    if (stream.ackInFlight || (stream.applied === stream.acknowledged && !evenIfRepeated)) return;
    const now = this.#clock.now();
    if (now >= stream.grantExpiresAt) {
      this.#emit({ type: "expired" });
      return;
    }
    if (stream.ackCredit > 0 && now < stream.ackDueAt) return;
    Object.assign(stream, { ackInFlight: true, ackDueAt: now + LAZY_ACK.ms, ackCredit: LAZY_ACK.length });
    this.#connection.send({ type: "ack", sub: this.#sub, seq: stream.applied, resumeGrant: stream.grant });
  }

  #grantFrom({
    resumeGrant,
    expiresIn,
  }: ServerFrame<"subscribed" | "acked">): Pick<Stream, "grant" | "refreshGrantAt" | "grantExpiresAt"> {
    const refreshGrantAt = this.#clock.now() + (expiresIn * 1000) / 4;
    return { grant: resumeGrant, refreshGrantAt, grantExpiresAt: expiryOf(this.#clock, expiresIn) };
  }
}
