import type { Socket } from "@rejoin/client";
import type { Gateway } from "@rejoin/gateway";
import type { Change, ClientFrame, ServerFrame } from "@rejoin/protocol";
import { GatewayReferee } from "../checks/gateway-referee.ts";
import type { Wiretap } from "../checks/wiretap.ts";
import { describeFrame } from "./describe.ts";
import type { Hardware } from "./hardware.ts";
import type { Server } from "./server.ts";
import { CLOSE_ABNORMAL, type Direction, Wire } from "./wire.ts";
import type { World } from "./world.ts";

/** The protocol promises to notice the loss of these. A real socket loses none, but a faulty proxy or gateway can. */
const LOSABLE = new Set(["changes", "ack", "acked", "removed"]);

type SocketEvent = { data: unknown; code: number };

/** One websocket, from the client's `Socket` to the gateway's session. */
export class Link implements Socket {
  readonly server: Server;
  /** The client has closed it, and must ignore whatever it still says. */
  abandoned = false;
  readonly #world: World;
  readonly #hardware: Hardware;
  readonly #wiretap: Wiretap;
  readonly #listeners: [type: string, listener: (event: SocketEvent) => void][] = [];
  readonly #wire: Wire;
  #far: { session: ReturnType<Gateway["accept"]>; referee: GatewayReferee } | null = null;
  #damagesNext = false;

  constructor(world: World, hardware: Hardware, wiretap: Wiretap, server: Server, subprotocols: string[]) {
    this.#world = world;
    this.#hardware = hardware;
    this.#wiretap = wiretap;
    this.server = server;
    this.#wire = new Wire(world, hardware, server);
    this.#wire.carry("up", "upgrade", () => void this.#accept(subprotocols));
  }

  addEventListener(type: string, listener: (event: SocketEvent) => void): void {
    this.#listeners.push([type, listener]);
  }

  send(text: string): void {
    const frame: ClientFrame = JSON.parse(text);
    if (!this.#loses(frame)) this.#wire.carry("up", describeFrame(frame), () => this.#far?.referee.receive(frame));
  }

  close(): void {
    const { scheduler, random } = this.#world;
    this.abandoned = true;
    // A browser gives up on the closing handshake in the end, and only then says that the socket has closed.
    if (this.#wire.state === "silent" && random.chance(0.5))
      scheduler.after(random.between(100, 3000), null, () => this.drop());
    this.#wire.carry("up", "close", () => this.#closeFromServer(1000));
  }

  /** Both ends are told, and what was on its way is lost. */
  drop(): void {
    if (this.#wire.state === "closed") return;
    this.#wire.state = "closed";
    this.#endSession();
    this.#world.scheduler.after(1, null, () => this.#hardware.whenAwake(() => this.#tell("close", CLOSE_ABNORMAL)));
  }

  silence(): void {
    this.#wire.silence();
  }

  damageNextFrame(): void {
    this.#damagesNext = true;
  }

  stall(ms: number, directions: Direction[]): void {
    this.#wire.stall(ms, directions);
  }

  async #accept(subprotocols: string[]): Promise<void> {
    const { server } = this;
    const principal =
      this.#hardware.offline || this.#hardware.blocksSockets ? null : await server.upgrade(subprotocols);
    if (this.#wire.state === "closed") return;
    if (!principal || this.abandoned) return this.#closeFromServer(CLOSE_ABNORMAL);

    const referee = new GatewayReferee(this.#world, server, principal.userId, {
      toGateway: (frame) => session.receive(JSON.stringify(frame)),
      toClient: (frame) => this.#sendDown(frame),
    });
    const peer = {
      bufferedBytes: 0,
      send: (text: string) => referee.send(text),
      close: (code: number) => this.#closeFromServer(code),
      pause: () => {},
      resume: () => {},
    };
    this.#wire.carry("down", "open", () => this.#tell("open"));
    const session = server.services.gateway.accept(peer, principal);
    this.#far = { session, referee };
    // A machine that loses power resets nothing.
    server.died.add(() => this.#far && (this.#world.random.chance(0.8) ? this.drop() : this.silence()));
    server.froze.add(() => this.#far && this.drop());
  }

  #sendDown(sent: ServerFrame): void {
    if (this.#loses(sent)) return;
    const { random, mishaps } = this.#world;
    const damaged =
      sent.type === "changes" && sent.changes.length > 0 && (this.#damagesNext || random.chance(mishaps.damagedFrame));
    if (damaged) this.#damagesNext = false;
    const frame = damaged ? { ...sent, changes: (sent.changes as Change[]).map(damage) } : sent;
    this.#wire.carry("down", `${damaged ? "damaged " : ""}${describeFrame(frame)}`, () => {
      this.#tell("message", 0, JSON.stringify(frame));
    });
  }

  #closeFromServer(code: number): void {
    this.#endSession();
    this.#wire.carry("down", `close ${code}`, () => {
      this.#wire.state = "closed";
      this.#tell("close", code);
    });
  }

  #endSession(): void {
    const far = this.#far;
    this.#far = null;
    far?.session.end();
    far?.referee.end();
  }

  #loses(frame: ClientFrame | ServerFrame): boolean {
    const { random, mishaps, scheduler } = this.#world;
    const lost = LOSABLE.has(frame.type) && random.chance(mishaps.lostFrame);
    if (lost) scheduler.note(`${this.#hardware.name}'s link loses ${describeFrame(frame)}`);
    return lost;
  }

  #tell(type: string, code = 0, data: unknown = null): void {
    const dispatch = (): void => {
      for (const [heard, listener] of this.#listeners) if (heard === type) listener({ code, data });
    };
    if (this.abandoned) this.#wiretap.expectNoReaction(dispatch);
    else dispatch();
  }
}

/** An append loses its beginning, and anything else its type. */
function damage(change: Change): unknown {
  if (change.type !== "message.append") return { ...change, type: "unknown" };
  return { ...change, offset: change.offset + 1, text: change.text.slice(1) };
}
