import type { Hardware } from "./hardware.ts";
import type { Server } from "./server.ts";
import type { World } from "./world.ts";

export const CLOSE_ABNORMAL = 1006;

export type Direction = "up" | "down";

/** The connection under one websocket, from a device to a server. Each direction keeps its order. */
export class Wire {
  state: "carrying" | "silent" | "closed" = "carrying";
  readonly #world: World;
  readonly #hardware: Hardware;
  readonly #server: Server;
  readonly #lastArrival = { up: 0, down: 0 };

  constructor(world: World, hardware: Hardware, server: Server) {
    this.#world = world;
    this.#hardware = hardware;
    this.#server = server;
  }

  /** Nothing more gets through, and neither end is told. */
  silence(): void {
    if (this.state === "carrying") this.state = "silent";
  }

  /** What is sent from now on arrives, but no sooner than this. */
  stall(ms: number, directions: Direction[]): void {
    for (const direction of directions)
      this.#lastArrival[direction] = Math.max(this.#lastArrival[direction], this.#world.scheduler.now + ms);
  }

  carry(direction: Direction, what: string, arrive: () => void): void {
    const { scheduler, random } = this.#world;
    const [hardware, server] = [this.#hardware, this.#server];
    const at = Math.max(this.#lastArrival[direction], scheduler.now + random.between(1, hardware.latencyMs));
    this.#lastArrival[direction] = at;
    const deliver = (): void => {
      if (this.state !== "carrying") return;
      scheduler.note(`${hardware.name} ${direction === "up" ? "→" : "←"} ${server.name}  ${what}`);
      arrive();
    };
    scheduler.after(at - scheduler.now, null, () => (direction === "up" ? server : hardware).whenAwake(deliver));
  }
}
