import { type Cancel, type Clock, HEARTBEAT_MS, type LinkReply, type LinkRequest, newId } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import type { Peer, Principal } from "../peer.ts";
import { CLOSED, HttpLink, type LinkSession } from "./http-link.ts";

/** A poll is answered by the next heartbeat, so a server that takes this long has gone, or cannot be heard. */
const RELAY_PATIENCE_MS = 2.5 * HEARTBEAT_MS;
const TOPIC = "links";

type Relayed = { exchangeId: string } & ({ from: string; holder: string; request: LinkRequest } | { reply: LinkReply });

/** A conversation's token is replaced during a link's life, so it is known by what it allows. */
const holderOf = ({ userId, credentialId, scope }: Principal): string =>
  JSON.stringify([userId, credentialId, scope?.conversationId, scope?.access]);

/**
 * Sessions for readers whose websockets are blocked. A link's id names the server that has it, and any other passes a
 * request on to that one, so a load balancer may send each wherever it likes.
 */
export class HttpLinks {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #links = new Map<string, { link: HttpLink; holder: string }>();
  readonly #relayed = new Map<string, (reply: LinkReply) => void>();
  readonly #stopListening: Cancel;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
    this.#stopListening = store.relay.listen<Relayed>(TOPIC, (relayed) => void this.#hear(relayed));
  }

  /** Gives its id. */
  open(principal: Principal, accept: (peer: Peer) => LinkSession): string {
    const id = this.#store.roster.id + newId();
    const link = new HttpLink(accept, this.#clock, () => this.#links.delete(id));
    this.#links.set(id, { link, holder: holderOf(principal) });
    return id;
  }

  answer(request: LinkRequest, principal: Principal): Promise<LinkReply> {
    const { roster, relay } = this.#store;
    const holder = holderOf(principal);
    const home = roster.others.find(({ id }) => request.linkId.startsWith(id));
    if (!home) return this.#answerHere(request, holder);
    const exchangeId = newId();
    return new Promise((resolve) => {
      const finish = (reply: LinkReply): void => {
        cancel();
        this.#relayed.delete(exchangeId);
        resolve(reply);
      };
      const cancel = this.#clock.after(RELAY_PATIENCE_MS, () => finish(CLOSED));
      this.#relayed.set(exchangeId, finish);
      relay.send(home.id, TOPIC, { exchangeId, from: roster.id, holder, request } satisfies Relayed);
    });
  }

  close(): void {
    this.#stopListening();
    for (const { link } of this.#links.values()) link.end();
    for (const finish of this.#relayed.values()) finish(CLOSED);
  }

  async #answerHere(request: LinkRequest, holder: string): Promise<LinkReply> {
    const found = this.#links.get(request.linkId);
    return found?.holder === holder ? found.link.answer(request) : CLOSED;
  }

  async #hear(relayed: Relayed): Promise<void> {
    const { exchangeId } = relayed;
    if ("reply" in relayed) return this.#relayed.get(exchangeId)?.(relayed.reply);
    const reply = await this.#answerHere(relayed.request, relayed.holder);
    this.#store.relay.send(relayed.from, TOPIC, { exchangeId, reply } satisfies Relayed);
  }
}
