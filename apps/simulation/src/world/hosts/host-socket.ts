import type { Socket } from "@rejoin/client";
import type { Accept } from "@rejoin/gateway";
import type { HostPeer } from "@rejoin/hosts";
import type { Hardware } from "../hardware.ts";
import type { Server } from "../server.ts";
import { CLOSE_ABNORMAL, Wire } from "../wire.ts";
import type { World } from "../world.ts";

const MAX_TRACED_LENGTH = 400;

type SocketEvent = { data: unknown; code: number };

/** One websocket, from a host's `Uplink` to a server's `HostLink`. */
export class HostSocket implements Socket {
  readonly server: Server;
  readonly wire: Wire;
  readonly #world: World;
  readonly #hardware: Hardware;
  #listeners: [type: string, listener: (event: SocketEvent) => void][] = [];
  #far: ReturnType<Accept> | null = null;
  #receivedBytes = 0;
  #isAbandoned = false;

  constructor(world: World, hardware: Hardware, server: Server, key: string) {
    this.#world = world;
    this.#hardware = hardware;
    this.server = server;
    this.wire = new Wire(world, hardware, server);
    this.wire.carry("up", "upgrade", () => void this.#accept(key));
  }

  addEventListener(type: string, listener: (event: SocketEvent) => void): void {
    this.#listeners.push([type, listener]);
  }

  send(text: string): void {
    this.wire.carry("up", text.slice(0, MAX_TRACED_LENGTH), () => {
      this.#receivedBytes += text.length;
      this.#far?.receive(text);
    });
  }

  close(): void {
    this.#isAbandoned = true;
    this.wire.carry("up", "close", () => this.#closeFromServer(1000));
  }

  /** Its process has died. What it had sent still arrives, and then the system closes the socket. */
  orphan(): void {
    this.#listeners = [];
    this.close();
  }

  /** Both ends are told, and what was on its way is lost. */
  drop(): void {
    if (this.wire.state === "closed") return;
    this.wire.state = "closed";
    this.server.after(1, () => this.#endSession());
    this.#hardware.after(1, () => this.#tell("close", CLOSE_ABNORMAL));
  }

  async #accept(key: string): Promise<void> {
    const { server, wire } = this;
    const accept = this.#hardware.offline ? null : await server.upgradeHost(key);
    if (wire.state === "closed") return;
    if (!accept || this.#isAbandoned) return this.#closeFromServer(CLOSE_ABNORMAL);

    const countReceived = (): number => this.#receivedBytes;
    const peer: HostPeer = {
      get receivedBytes() {
        return countReceived();
      },
      send: (text: string) =>
        wire.carry("down", text.slice(0, MAX_TRACED_LENGTH), () => this.#tell("message", 0, text)),
      close: (code: number) => this.#closeFromServer(code),
    };
    wire.carry("down", "open", () => this.#tell("open"));
    this.#far = accept(peer as Parameters<Accept>[0]);
    server.died.add(() => {
      if (!this.#far) return;
      this.#far = null;
      // A machine that loses power resets nothing.
      if (this.#world.random.chance(0.8)) this.drop();
      else wire.silence();
    });
  }

  #closeFromServer(code: number): void {
    this.#endSession();
    this.wire.carry("down", `close ${code}`, () => {
      this.wire.state = "closed";
      this.#tell("close", code);
    });
  }

  #endSession(): void {
    const far = this.#far;
    this.#far = null;
    far?.end();
  }

  #tell(type: string, code = 0, data: unknown = null): void {
    for (const [heard, listener] of this.#listeners) if (heard === type) listener({ code, data });
  }
}
