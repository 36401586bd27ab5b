import {
  answerCall,
  FrameFromHost,
  type FrameToHost,
  type Handlers,
  type HostFacts,
  type Orders,
  type ServerCalls,
  serverCalls,
} from "@rejoin/link";
import { type Cancel, CLOSE_GOING_AWAY, type Clock, HEARTBEAT_MS, repeat } from "@rejoin/protocol";
import { coalesced } from "@rejoin/store";

/** A host answers each heartbeat, so one that sends nothing for this many is asleep or cut off. */
const MISSED_HEARTBEATS = 3;
const CLOSE_BAD_FRAME = 1007;

export interface HostPeer {
  /** It grows while a large frame is still arriving. */
  readonly receivedBytes: number;
  send(text: string): void;
  close(code: number, reason: string): void;
}

/** A reply, or a pane's frame. Its id begins with that of the server which it is for. */
export type AddressedFrame = Extract<FrameFromHost, { type: "reply" | "view.text" | "view.close" }>;

export interface HostLinkOptions {
  peer: HostPeer;
  answers: Handlers<ServerCalls>;
  readOrders(): Promise<Orders>;
  onHello(facts: HostFacts): Promise<void>;
  onFrame(frame: AddressedFrame | { type: "agents.changed" }): void;
  onEnd(): void;
  clock: Clock;
  onError(error: unknown): void;
}

/** The server's end of one host's socket. */
export class HostLink {
  hasEnded = false;
  /** When the host last sent anything. */
  heardAt: Date;
  readonly #options: HostLinkOptions;
  readonly #stopHeartbeats: Cancel;
  #sentOrders = "";

  constructor(options: HostLinkOptions) {
    const { peer, clock } = options;
    this.#options = options;
    this.heardAt = new Date(clock.now());
    let receivedBytes = peer.receivedBytes;
    let missed = 0;
    this.#stopHeartbeats = repeat(clock, HEARTBEAT_MS, () => {
      missed = peer.receivedBytes === receivedBytes ? missed + 1 : 0;
      receivedBytes = peer.receivedBytes;
      if (missed > MISSED_HEARTBEATS) this.close(CLOSE_GOING_AWAY, "it has gone silent");
      else this.send({ type: "heartbeat" });
    });
  }

  /** One read at a time, so that later orders are never older. If a read fails, the host is made to come again. */
  readonly sendOrders = coalesced(async () => {
    if (this.hasEnded) return;
    try {
      const text = JSON.stringify({ type: "orders", orders: await this.#options.readOrders() });
      if (text !== this.#sentOrders && !this.hasEnded) this.#options.peer.send(text);
      this.#sentOrders = text;
    } catch (error) {
      this.#fail(error);
    }
  });

  send(frame: FrameToHost): void {
    if (!this.hasEnded) this.#options.peer.send(JSON.stringify(frame));
  }

  receive(text: string): void {
    if (this.hasEnded) return;
    const { answers, onHello, onFrame, clock, onError } = this.#options;
    this.heardAt = new Date(clock.now());
    let frame: FrameFromHost | undefined;
    try {
      // One that is not known may be a later host's.
      frame = FrameFromHost.safeParse(JSON.parse(text)).data;
    } catch {
      this.close(CLOSE_BAD_FRAME, "frames must be JSON");
    }
    if (!frame || frame.type === "heartbeat") return;
    if (frame.type === "ping") this.send({ type: "heartbeat" });
    else if (frame.type === "hello") onHello(frame.facts).catch((error) => this.#fail(error));
    else if (frame.type !== "call") onFrame(frame);
    else
      void answerCall(frame, serverCalls, answers, (error) => this.hasEnded || onError(error)).then((reply) =>
        this.send(reply),
      );
  }

  close(code: number, reason: string): void {
    if (!this.hasEnded) this.#options.peer.close(code, reason);
    this.end();
  }

  end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.#stopHeartbeats();
    this.#options.onEnd();
  }

  #fail(error: unknown): void {
    if (!this.hasEnded) this.#options.onError(error);
    this.close(CLOSE_GOING_AWAY, "try again");
  }
}
