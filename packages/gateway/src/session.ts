import {
  assertInScope,
  CLOSE_TOKEN_EXPIRED,
  ClientFrame,
  conversationNotFound,
  Label,
  MAX_SUBSCRIPTIONS_PER_SOCKET,
  parseJson,
  RejoinError,
  type ServerFrame,
  shortFieldsOf,
  TRASHED,
  validate,
  WATCHED_LISTS,
  type WatchedList,
} from "@rejoin/protocol";
import * as z from "zod";
import { Follows } from "./follows/follows.ts";
import type { ListRevisions } from "./list-revisions.ts";
import type { Parts } from "./parts.ts";
import type { Peer, Principal } from "./peer.ts";
import { rolesFor } from "./reader-view.ts";
import { Subscription } from "./subscription.ts";

/** Past this much waiting to commit, the socket is not read, and TCP slows the writer down. */
const MAX_UNCOMMITTED_BYTES = 16 * 1024 * 1024;
/** What a write weighs beside its frame, so that small ones are bounded too. */
const WRITE_BYTES = 2048;
/** A subscribe asks the database even if the next one replaces it, so about two socketfuls may be waiting. */
const SUBSCRIBE_BYTES = MAX_UNCOMMITTED_BYTES / (2 * MAX_SUBSCRIPTIONS_PER_SOCKET);
/** Each refused frame costs an error, so past 1,000 a second the socket is not read either. */
const REFUSALS_PER_HEARTBEAT = 4000;

/** Enough of a frame, even a malformed one, to say what an error is about. */
const FrameLabels = z.object({ sub: Label.optional(), id: Label.optional() }).catch({});

/** One socket's side of the protocol. Nothing that arrives here can affect another socket. */
export class Session {
  readonly principal: Principal;
  readonly #peer: Peer;
  readonly #parts: Parts;
  readonly #lists: ListRevisions;
  readonly #onEnded: () => void;
  readonly #follows: Follows;
  readonly #subscriptions = new Map<string, Subscription>();
  #uncommittedBytes = 0;
  /** Frames that it has been refused, less the allowance of each heartbeat since. */
  #refusals = 0;
  /** The lists that it watches, and the frame that last told of them. */
  #watch: { lists: readonly WatchedList[]; told?: string } | undefined;
  /** Set once it takes no more frames. */
  #onWritesFinished: (() => void) | undefined;
  #ended = false;

  constructor(peer: Peer, principal: Principal, parts: Parts, lists: ListRevisions, onEnded: () => void) {
    this.principal = principal;
    this.#peer = peer;
    this.#parts = parts;
    this.#lists = lists;
    this.#onEnded = onEnded;
    this.#follows = new Follows({
      ...{ peer, principal, clock: parts.clock, read: parts.read },
      revisionOf: (list) => lists.of(list, principal.userId),
      onError: (id, error) => this.#send({ type: "error", id, error: RejoinError.from(error).toWire() }),
    });
  }

  /** For a write, it gives a promise that resolves once that has been answered. */
  receive(text: string, bytes = text.length): Promise<void> | undefined {
    if (this.#ended || this.#onWritesFinished || this.#closeIfExpired()) return undefined;
    let json: unknown;
    try {
      json = parseJson(text);
      return this.#handle(validate(ClientFrame, json), bytes);
    } catch (error) {
      this.#sendError(FrameLabels.parse(json ?? shortFieldsOf(text)), error);
      this.#refusals++;
      this.#pace();
      return undefined;
    }
  }

  heartbeat(): void {
    if (this.#closeIfExpired()) return;
    this.#refusals = Math.max(0, this.#refusals - REFUSALS_PER_HEARTBEAT);
    this.#pace();
    this.#sendHeads();
    if (this.#watch?.lists === WATCHED_LISTS) this.#watch.told = undefined;
    this.announceRevisions();
    for (const subscription of this.#subscriptions.values()) subscription.catchUp();
  }

  announceRevisions(): void {
    this.#follows.refresh();
    const watch = this.#watch;
    if (!watch || this.#ended) return;
    const revisions = Object.fromEntries(
      watch.lists.map((list) => [list, this.#lists.of(list, this.principal.userId)]),
    );
    const frame = JSON.stringify({ type: "revisions", revisions, cannotSave: this.#lists.cannotSave });
    if (frame !== watch.told) this.#peer.send(frame);
    watch.told = frame;
  }

  /** Takes no more frames, and resolves once each write that it took has been answered. */
  finishWrites(): Promise<void> {
    return new Promise((resolve) => {
      this.#onWritesFinished = resolve;
      if (this.#uncommittedBytes === 0) resolve();
    });
  }

  close(code: number, reason: string): void {
    this.end();
    this.#peer.close(code, reason);
  }

  /** The socket has gone. */
  end(): void {
    this.#ended = true;
    this.#follows.clear();
    for (const subscription of this.#subscriptions.values()) subscription.end();
    this.#onEnded();
  }

  #handle(frame: ClientFrame, bytes: number): Promise<void> | undefined {
    switch (frame.type) {
      case "subscribe":
        this.#subscribe(frame);
        break;
      case "ack": {
        const subscription = this.#subscriptions.get(frame.sub);
        if (!subscription) throw new RejoinError("invalid_query", "There is no such subscription on this socket.");
        subscription.acknowledge(frame);
        break;
      }
      case "unsubscribe":
        this.#subscriptions.get(frame.sub)?.end();
        break;
      case "write":
        return this.#write(frame, bytes + WRITE_BYTES);
      case "watch":
        // Even how often a list changes is none of a conversation token's business.
        if (!this.principal.scope) this.#watch = { lists: frame.lists ?? WATCHED_LISTS };
        this.announceRevisions();
        break;
      case "follow":
        assertInScope(this.principal.scope, undefined, undefined);
        this.#follows.add(frame);
        break;
      case "unfollow":
        this.#follows.remove(frame.id);
        break;
      case "ping":
        this.#sendHeads();
        this.#follows.readAll();
        break;
    }
    return undefined;
  }

  #subscribe(frame: ClientFrame<"subscribe">): void {
    const { sub, conversationId, roles, binding } = frame;
    this.#subscriptions.get(sub)?.end();
    assertInScope(this.principal.scope, "read", conversationId);
    if (this.#subscriptions.size >= MAX_SUBSCRIPTIONS_PER_SOCKET) {
      throw new RejoinError("too_large", `A socket holds at most ${MAX_SUBSCRIPTIONS_PER_SOCKET} subscriptions.`);
    }
    const access = { userId: this.principal.userId, conversationId };
    const plugin = binding === undefined ? null : this.#parts.grants.verify("binding", binding, access).reader.plugin;
    const reader = { ...access, plugin, roles: rolesFor(roles, plugin !== null) };
    const subscription = new Subscription(sub, reader, Boolean(this.principal.scope), this.#peer, this.#parts, () =>
      this.#subscriptions.delete(sub),
    );
    this.#subscriptions.set(sub, subscription);
    this.#hold(SUBSCRIBE_BYTES);
    void subscription.start(frame).then(() => this.#release(SUBSCRIBE_BYTES));
  }

  /** Reaches the store with no `await` on the way, which keeps writes in the order sent. */
  #write(write: ClientFrame<"write">, bytes: number): Promise<void> {
    const { id, conversationId } = write;
    assertInScope(this.principal.scope, "write", conversationId);
    this.#hold(bytes);
    // Not `await`: thousands of these wait for one commit, and the collector copies whatever each keeps.
    return this.#parts.store.write({ conversationId, userId: this.principal.userId }, write).then(
      (seq) => {
        this.#send({ type: "written", id, seq });
        this.#release(bytes);
      },
      (error) => {
        const isHidden = this.principal.scope && RejoinError.from(error).reason === TRASHED;
        this.#sendError({ id }, isHidden ? conversationNotFound() : error);
        this.#release(bytes);
      },
    );
  }

  /** Counts a request against the socket until it has been answered. */
  #hold(bytes: number): void {
    this.#uncommittedBytes += bytes;
    if (this.#uncommittedBytes > MAX_UNCOMMITTED_BYTES) this.#peer.pause();
  }

  #release(bytes: number): void {
    this.#uncommittedBytes -= bytes;
    this.#pace();
    if (this.#uncommittedBytes === 0) this.#onWritesFinished?.();
  }

  #pace(): void {
    if (this.#uncommittedBytes > MAX_UNCOMMITTED_BYTES || this.#refusals > REFUSALS_PER_HEARTBEAT) this.#peer.pause();
    else this.#peer.resume();
  }

  #closeIfExpired(): boolean {
    const { scope } = this.principal;
    const hasExpired = scope !== undefined && this.#parts.clock.now() >= scope.expiresAt;
    if (hasExpired) this.close(CLOSE_TOKEN_EXPIRED, "the token has expired");
    return hasExpired;
  }

  #sendHeads(): void {
    const heads = [...this.#subscriptions].flatMap(([sub, { head }]) => (head === null ? [] : [[sub, head]]));
    this.#send({ type: "heads", heads: Object.fromEntries(heads) });
  }

  #sendError(labels: z.infer<typeof FrameLabels>, thrown: unknown): void {
    const error = RejoinError.from(thrown);
    if (error.code === "upstream_failure") this.#parts.onError(error);
    this.#send({ type: "error", ...labels, error: error.toWire() });
  }

  #send(frame: ServerFrame): void {
    if (!this.#ended) this.#peer.send(JSON.stringify(frame));
  }
}
