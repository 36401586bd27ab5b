import {
  type ClientFrame,
  conversationNotFound,
  GRANT_LIFETIME_S,
  RejoinError,
  type ServerFrame,
} from "@rejoin/protocol";
import type { EpochStarts } from "@rejoin/store";
import { decideDisposition, markOf } from "./disposition.ts";
import type { EncodedSlice } from "./encoded-slice.ts";
import type { Reader } from "./grants.ts";
import type { Parts } from "./parts.ts";
import { type Peer, sendInParts } from "./peer.ts";
import { SendWindow, WINDOW_BYTES } from "./send-window.ts";
import { SentHistory } from "./sent-history.ts";
import type { Follower } from "./topics.ts";

/** Bounds a socket with many subscriptions, and one that acknowledges what it has not read. */
const MAX_BUFFERED_BYTES = 2 * WINDOW_BYTES;

type State =
  | { name: "registering" }
  /** Every commit so far has been sent, so the next can go out as it is. */
  | { name: "live"; window: SendWindow }
  /** The feed must be read, as soon as the window has room. */
  | { name: "behind"; window: SendWindow }
  | { name: "reading"; window: SendWindow }
  | { name: "ended" };

/** One reader's place in one conversation. However far behind it falls, it costs a position and not a queue. */
export class Subscription implements Follower {
  readonly reader: Reader;
  /** A conversation's token acts as its maker, but unlike an owner it cannot read in the trash. */
  readonly #isToken: boolean;
  readonly #sub: string;
  readonly #peer: Peer;
  readonly #parts: Parts;
  readonly #onEnded: () => void;
  #state: State = { name: "registering" };
  #form: Pick<ClientFrame<"subscribe">, "brief" | "inParts"> = {};
  #head = 0;
  readonly #history = new SentHistory();

  constructor(sub: string, reader: Reader, isToken: boolean, peer: Peer, parts: Parts, onEnded: () => void) {
    this.#isToken = isToken;
    this.#sub = sub;
    this.reader = reader;
    this.#peer = peer;
    this.#parts = parts;
    this.#onEnded = onEnded;
  }

  /** Null until the client has been told that it is subscribed. */
  get head(): number | null {
    return "window" in this.#state ? this.#head : null;
  }

  get isLive(): boolean {
    return this.#state.name === "live";
  }

  async start(request: ClientFrame<"subscribe">): Promise<void> {
    const { store, grants, topics, subscribed } = this.#parts;
    this.#form = { brief: request.brief, inParts: request.inParts };
    // Joined before the watermark is read, so that no commit can fall between the two.
    topics.join(this);
    try {
      const [history] = await Promise.all([
        store.getWatermark(this.reader),
        store.plugins.assertCurrent(this.reader.plugin),
      ]);
      const { watermark, cutoffs, epochs } = history;
      if (this.#state.name !== "registering") return;
      if (history.isTrashed && this.#isToken) throw conversationNotFound();

      this.#history.begin(history);
      const decision = decideDisposition(request, this.reader, history, grants);
      subscribed.emit(decision);
      this.#send({
        type: "subscribed",
        sub: this.#sub,
        ...decision,
        watermark,
        mark: markOf(this.#history.claimsAt(decision.cursor)),
        // The cursor, never the watermark: a grant past the cursor would refuse the first ACKs of a replay.
        resumeGrant: this.#grantAt(decision.cursor),
        snapshotGrant: grants.mint("snapshot", this.reader, { watermark, cutoffs }),
        expiresIn: GRANT_LIFETIME_S,
      });
      this.#state = { name: "live", window: new SendWindow(decision.cursor) };
      this.headReached(watermark, epochs);
    } catch (error) {
      if (this.#state.name === "registering") this.#refuse(RejoinError.from(error));
    }
  }

  /** Throws if the ACK is refused, having changed nothing. */
  acknowledge({ seq, resumeGrant }: ClientFrame<"ack">): void {
    if (!("window" in this.#state)) throw new RejoinError("invalid_query", "The subscription has not started yet.");
    const { window } = this.#state;
    const granted = this.#parts.grants.verify("resume", resumeGrant, this.reader).claims.seq;
    if (granted > seq) throw new RejoinError("invalid_query", `The grant names ${granted}, which is past ${seq}.`);
    if (seq < window.cursor || seq > window.sent) {
      throw new RejoinError("invalid_query", `An ACK must be from ${window.cursor} to ${window.sent}, not ${seq}.`);
    }
    window.acknowledge(seq);
    this.#send({ type: "acked", sub: this.#sub, seq, resumeGrant: this.#grantAt(seq), expiresIn: GRANT_LIFETIME_S });
    this.catchUp();
  }

  committed(slice: EncodedSlice): void {
    const state = this.#state;
    if (state.name === "live" && slice.from === state.window.sent && this.#hasRoom(state.window)) {
      this.#deliver(state.window, slice);
    }
    this.headReached(slice.to, slice.epochs);
  }

  headReached(head: number, epochs: EpochStarts): void {
    const state = this.#state;
    if ("window" in state && head >= state.window.sent && !this.#continuesIn(epochs, state.window)) return;
    this.#head = Math.max(this.#head, head);
    if (state.name === "live" && state.window.sent < this.#head) this.#state = { name: "behind", window: state.window };
    this.catchUp();
  }

  historyLost(): void {
    if (this.#state.name === "ended") return;
    this.#refuse(new RejoinError("upstream_failure", "The database has lost history.", { reason: "unknown_history" }));
  }

  removed(): void {
    if (this.#state.name === "ended") return;
    // Its access has not been checked yet, so it must not learn that there was something to remove.
    if (this.#state.name === "registering") this.#refuse(conversationNotFound());
    else this.#endWith({ type: "removed", sub: this.#sub });
  }

  /** Reads the feed, if the subscription is behind and its window has room. */
  catchUp(): void {
    const state = this.#state;
    if (state.name === "behind" && this.#hasRoom(state.window)) void this.#readFeed(state.window);
  }

  end(): void {
    this.#state = { name: "ended" };
    this.#parts.topics.leave(this);
    this.#onEnded();
  }

  async #readFeed(window: SendWindow): Promise<void> {
    const reading: State = { name: "reading", window };
    this.#state = reading;
    try {
      const knownHead = this.#head;
      const { slice, head, readers } = await this.#parts.topics.readFeed(
        this.reader.conversationId,
        window.sent,
        knownHead,
      );
      if (this.#state !== reading) return;
      if (!readers.includes(this.reader.userId)) return this.removed();
      if (head < knownHead) return this.historyLost();
      this.#deliver(window, slice);
      if (this.#state !== reading) return;
      // A read that stops short of the head omits rows that were superseded later, so live frames cannot follow it.
      this.#state = { name: slice.to < head ? "behind" : "live", window };
      this.headReached(head, slice.epochs);
    } catch (error) {
      if (this.#state !== reading) return;
      // The next heartbeat tries again.
      this.#state = { name: "behind", window };
      const failure = RejoinError.from(error);
      if (failure.code === "not_found") this.removed();
      else if (!failure.retryable) this.#refuse(failure);
      else this.#parts.onError(error);
    }
  }

  #hasRoom(window: SendWindow): boolean {
    return !window.full && this.#peer.bufferedBytes < MAX_BUFFERED_BYTES;
  }

  #deliver(window: SendWindow, slice: EncodedSlice): void {
    if (slice.isTrashed && this.#isToken) {
      this.removed();
      return;
    }
    if (slice.to === slice.from || !this.#continuesIn(slice.epochs, window)) return;
    const epochStart = this.#history.moveTo(slice.epochs);
    const frame = slice.frameFor(this.#sub, this.reader, this.#form.brief ?? false, epochStart);
    window.recordSent(slice.to, Buffer.byteLength(frame));
    if (this.#form.inParts) sendInParts(this.#peer, frame);
    else this.#peer.send(frame);
  }

  /** Whether a history has all that was sent. If not, the subscription is ended. */
  #continuesIn(epochs: EpochStarts, { sent }: SendWindow): boolean {
    if (this.#history.continuesIn(epochs, sent)) return true;
    this.historyLost();
    return false;
  }

  #grantAt(seq: number): string {
    return this.#parts.grants.mint("resume", this.reader, this.#history.claimsAt(seq));
  }

  #refuse(error: RejoinError): void {
    if (error.cause && error.retryable) this.#parts.onError(error);
    this.#endWith({ type: "error", sub: this.#sub, error: error.toWire() });
  }

  #endWith(frame: ServerFrame): void {
    this.end();
    this.#send(frame);
  }

  #send(frame: ServerFrame): void {
    this.#peer.send(JSON.stringify(frame));
  }
}
