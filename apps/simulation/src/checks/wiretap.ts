import type { ConnectionStatus, RejoinClient } from "@rejoin/client";
import { type ClientFrame, GRANT_LIFETIME_S, Listeners, type ServerFrame, type WireError } from "@rejoin/protocol";
import type { Hardware } from "../world/hardware.ts";
import type { World } from "../world/world.ts";
import type { Call } from "./call.ts";
import type { Invariant } from "./invariants.ts";

const LIFETIME_MS = GRANT_LIFETIME_S * 1000;

/** What has passed on a view's latest subscription. */
export interface Stream {
  sub: string;
  askedIn: number;
  /** The era in which it was asked for, unless it is a replay. */
  freshIn?: number;
  cursor: number;
  /** The furthest position that the client has been told of. */
  announced: number;
  /** The furthest ACK past the cursor. */
  acknowledged?: number;
  grant?: string;
  /** It gets changes only, and has not yet had all that it missed. */
  isMending?: boolean;
}

interface ReplyBody {
  binding?: string;
  snapshotGrant?: string;
  cursor?: string | null;
  error?: WireError;
  /** Of a link. */
  frames?: string[];
}

/** Sees all that one client sends and hears, so that the checks go by the wire and not by the client's own state. */
export class Wiretap {
  readonly requests = new Listeners<Call>();
  readonly refusals = new Listeners<{ call: Call; reason: string | undefined }>();
  /** The gateway has refused a frame, since a token in it has expired. */
  readonly expiredFrames = new Listeners();
  panelOpen = false;
  readonly #world: World;
  readonly #hardware: Hardware;
  readonly #status: () => ConnectionStatus;
  readonly #streams = new Map<string, Stream>();
  /** When each token came, by the device's own clock. */
  readonly #arrivals = new Map<string, number>();
  /** Counts the frames sent and the sockets opened. */
  #acts = 0;
  /** Of the reply that a link has just had, until a frame is heard. */
  #firstOfBatch: ServerFrame | undefined;

  constructor(world: World, hardware: Hardware, status: () => ConnectionStatus) {
    this.#world = world;
    this.#hardware = hardware;
    this.#status = status;
  }

  streamOf(conversationId: string, panel: boolean): Stream | undefined {
    return this.#streams.get(`${conversationId} ${panel}`);
  }

  connecting(): void {
    this.#acts++;
  }

  /** Where frames enter and leave the transport, whichever that is. It must be the first to listen. */
  listenTo({ connection }: RejoinClient): void {
    const send = connection.send.bind(connection);
    let isOpen = false;
    connection.send = (frame) => {
      if (isOpen) this.#sent(frame);
      send(frame);
    };
    connection.changed.add(() => {
      isOpen ||= connection.status === "online";
    });
    connection.closed.add(() => {
      isOpen = false;
      this.#firstOfBatch = undefined;
      this.#streams.clear();
    });
    connection.frames.add((frame) => this.#received(frame));
  }

  #sent(frame: ClientFrame): void {
    this.#acts++;
    if (frame.type === "subscribe") {
      const stream = { sub: frame.sub, askedIn: this.#world.ledger.era, cursor: 0, announced: 0 };
      this.#streams.set(`${frame.conversationId} ${frame.binding !== undefined}`, stream);
      this.#checkSending(frame.resumeGrant, frame.binding);
    }
    if (frame.type !== "ack" && frame.type !== "unsubscribe") return;
    const [key = "", stream] = [...this.#streams].find(([, { sub }]) => sub === frame.sub) ?? [];
    if (frame.type === "unsubscribe") this.#streams.delete(key);
    else {
      this.#checkSending(frame.resumeGrant);
      if (!stream) return;
      stream.grant = undefined;
      if (frame.seq > stream.cursor) stream.acknowledged = frame.seq;
    }
  }

  #received(frame: ServerFrame): void {
    const first = this.#firstOfBatch;
    this.#firstOfBatch = undefined;
    if (first && first.type !== "part" && first.type !== frame.type)
      this.#violate("link-carries-once", `hears ${frame.type} before the ${first.type} that came first`);
    if (frame.type === "subscribed") this.#noteArrival(frame.resumeGrant, frame.snapshotGrant);
    if (frame.type === "error" && frame.error.reason === "expired") this.expiredFrames.emit();
    if (frame.type === "acked") this.#noteArrival(frame.resumeGrant);
    for (const stream of this.#streams.values()) {
      if (frame.type === "heads") this.#heartbeat(stream, frame.heads[stream.sub] ?? 0);
      if (!("sub" in frame) || frame.sub !== stream.sub) continue;
      if (frame.type === "changes") {
        stream.isMending &&= frame.to < stream.announced;
        stream.announced = Math.max(stream.announced, frame.to);
      }
      if ("resumeGrant" in frame) stream.grant = frame.resumeGrant;
      if (frame.type !== "subscribed") continue;
      stream.cursor = frame.cursor;
      stream.announced = frame.watermark;
      stream.isMending = frame.changesOnly && frame.cursor < frame.watermark;
      if (frame.disposition !== "replay") stream.freshIn = stream.askedIn;
    }
  }

  requested(call: Call): void {
    this.#checkSending(call.snapshotGrant, call.cursor);
    if (call.panel && !this.panelOpen) this.#violate("no-unwanted-request", "reads for a panel that is closed");
    this.requests.emit(call);
  }

  answered(call: Call, { binding, snapshotGrant, cursor, error, frames }: ReplyBody, givenUp: boolean): void {
    if (frames?.length && !givenUp) this.#firstOfBatch = JSON.parse(frames[0] ?? "");
    this.#noteArrival(binding, snapshotGrant, cursor);
    if (error && !givenUp) this.refusals.emit({ call, reason: error.reason });
  }

  expectProbe(wake: () => void): void {
    const [acts, status] = [this.#acts, this.#status()];
    wake();
    if (status === "online" && this.#acts === acts) this.#violate("wake-probes", "trusts its socket after a wake");
  }

  expectNoReaction(speak: () => void): void {
    const [acts, status] = [this.#acts, this.#status()];
    speak();
    if (this.#acts !== acts || this.#status() !== status)
      this.#violate("old-socket-ignored", "heeds a socket that it gave up");
  }

  /** A grant that is past half its life at a heartbeat must be traded for a new one, or its subscription given up. */
  #heartbeat(stream: Stream, head: number): void {
    const { grant } = stream;
    stream.announced = Math.max(stream.announced, head);
    if (!grant || this.#ageOf(grant) < LIFETIME_MS / 2) return;
    const stop = this.#world.scheduler.settled.add(() => {
      stop();
      if (stream.grant === grant && [...this.#streams.values()].includes(stream))
        this.#violate("grant-kept-fresh", `lets the grant of ${stream.sub} run out`);
    });
  }

  #noteArrival(...tokens: (string | null | undefined)[]): void {
    for (const token of tokens) if (token) this.#arrivals.set(token, this.#hardware.clock.now());
  }

  #ageOf(token: string): number {
    const now = this.#hardware.clock.now();
    return now - (this.#arrivals.get(token) ?? now);
  }

  #checkSending(...tokens: (string | undefined)[]): void {
    const expired = tokens.find((token) => token && this.#ageOf(token) >= LIFETIME_MS);
    if (expired) this.#violate("no-expired-token-sent", `sends …${expired.slice(-4)}`);
  }

  #violate(invariant: Invariant, what: string): void {
    this.#world.scheduler.violate(invariant, `${this.#hardware.name} ${what}`);
  }
}
