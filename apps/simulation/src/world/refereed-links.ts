import { HttpLinks, type Principal } from "@rejoin/gateway";
import type { Listeners } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import { GatewayReferee, type RefereedServer } from "../checks/gateway-referee.ts";
import type { World } from "./world.ts";

type Server = RefereedServer & { froze: Listeners };
type Accept = Parameters<HttpLinks["open"]>[1];

/** The real links, whose sessions are held to the same rules as a websocket's. */
export class RefereedLinks extends HttpLinks {
  readonly #world: World;
  readonly #server: Server;

  constructor(world: World, server: Server, store: Store) {
    super(store, server.clock);
    this.#world = world;
    this.#server = server;
  }

  override open(principal: Principal, accept: Accept): string {
    return super.open(principal, (peer) => {
      const referee = new GatewayReferee(this.#world, this.#server, principal.userId, {
        toGateway: (frame) => session.receive(JSON.stringify(frame)),
        toClient: (frame) => peer.send(JSON.stringify(frame)),
      });
      const session = accept({
        bufferedBytes: 0,
        send: (text) => referee.send(text),
        close(code, reason) {
          referee.end();
          peer.close(code, reason);
        },
        pause: () => peer.pause(),
        resume: () => peer.resume(),
      });
      const end = (): void => {
        session.end();
        referee.end();
      };
      // A frozen server would miss its heartbeats, and the balancer has cut its readers off.
      this.#server.froze.add(() => {
        end();
        peer.close(0, "");
      });
      return { receive: (text) => referee.receive(JSON.parse(text)), end };
    });
  }
}
