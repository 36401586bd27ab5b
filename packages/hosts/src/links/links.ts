import type { FrameToHost, Handlers, HostFacts, Orders, ServerCalls } from "@rejoin/link";
import {
  type Cancel,
  type Change,
  CLOSE_GOING_AWAY,
  CLOSE_UNAUTHENTICATED,
  type Clock,
  Listeners,
  newId,
  repeat,
} from "@rejoin/protocol";
import { type HostRow, mentions, type Store } from "@rejoin/store";
import type { Registry } from "../registry.ts";
import { type AddressedFrame, HostLink, type HostPeer } from "./host-link.ts";

/** So that a server which is killed leaves a fair idea of when each machine was last heard. */
const NOTE_HEARD_MS = 60_000;

export interface LinksOptions {
  store: Store;
  registry: Registry;
  answersFor(host: HostRow): Handlers<ServerCalls>;
  ordersFor(host: HostRow): Promise<Orders>;
  clock: Clock;
  onError(error: unknown): void;
}

interface Held {
  host: HostRow;
  link: HostLink;
}

/** The hosts' sockets that this server holds. Each host is kept up to date with what the rows say that it should do. */
export class Links {
  readonly linked = new Listeners<HostRow>();
  readonly agentsChanged = new Listeners();
  readonly frames = new Listeners<{ linkId: string; frame: AddressedFrame }>();
  readonly #options: LinksOptions;
  /** By link id, from the socket's opening. It counts as its host's link once it has had its first orders. */
  readonly #held = new Map<string, Held>();
  readonly #noting = new Set<Promise<unknown>>();
  readonly #stops: Cancel[];

  constructor(options: LinksOptions) {
    const { store, clock } = options;
    this.#options = options;
    this.#stops = [
      store.events.committed.add(
        ({ entries }) => entries.some(({ change }) => mayChangeOrders(change)) && this.#sendOrders(),
      ),
      store.events.deleted.add(() => this.#sendOrders()),
      store.events.trashed.add(() => this.#sendOrders()),
      store.hints.heard.add(({ changed, outdated }) => {
        if (changed?.length || mentions(outdated, "orders")) this.#sendOrders();
        if (mentions(outdated, "hosts")) void this.review();
      }),
      // Every few seconds, where there can be other servers, whose hints can be lost.
      store.roster.refreshed.add(() => {
        this.#sendOrders();
        void this.review();
      }),
      repeat(clock, NOTE_HEARD_MS, () => {
        for (const [linkId, { host, link }] of this.#held)
          if (!host.isLocal) this.#note(host, { heardAt: link.heardAt }, linkId);
      }),
    ];
  }

  /** The caller has checked the host's key. It passes on each text frame, and ends the link when the socket goes. */
  accept(host: HostRow, peer: HostPeer): HostLink {
    const { store, answersFor, ordersFor, clock, onError } = this.#options;
    const linkId = store.roster.id + newId(8);
    const link: HostLink = new HostLink({
      ...{ peer, clock, onError },
      answers: answersFor(host),
      readOrders: () => ordersFor(host),
      onHello: (facts) => this.#greet(linkId, { host, link }, facts),
      onFrame: (frame) =>
        frame.type === "agents.changed" ? this.agentsChanged.emit() : this.frames.emit({ linkId, frame }),
      onEnd: () => this.#forget(linkId, { host, link }),
    });
    this.#held.set(linkId, { host, link });
    return link;
  }

  /** False if this server does not hold that link. */
  send(linkId: string, frame: FrameToHost): boolean {
    this.#held.get(linkId)?.link.send(frame);
    return this.#held.has(linkId);
  }

  /** Something other than a turn has changed what a host should do. */
  announceOrders(): void {
    this.#sendOrders();
    void this.#options.store.hints.send({ outdated: ["orders"] });
  }

  /** Reads the hosts again, and cuts off any that has been removed, or has moved to another server. */
  async review(): Promise<void> {
    const { registry, onError } = this.#options;
    const links = [...this.#held].filter(([linkId]) => this.#isLinked(linkId));
    try {
      await registry.refresh();
    } catch (error) {
      if (this.#stops.length > 0) onError(error);
      return;
    }
    for (const [linkId, { host, link }] of links) {
      const row = registry.find(host.id);
      if (!row) link.close(CLOSE_UNAUTHENTICATED, "removed");
      else if (row.linkId !== linkId) link.close(CLOSE_GOING_AWAY, "replaced");
    }
  }

  cutOff(hostId: string): void {
    for (const { host, link } of this.#held.values())
      if (host.id === hostId) link.close(CLOSE_UNAUTHENTICATED, "removed");
  }

  async close(): Promise<void> {
    for (const stop of this.#stops.splice(0)) stop();
    for (const { link } of this.#held.values()) link.close(CLOSE_GOING_AWAY, "the server is stopping");
    await Promise.all(this.#noting);
  }

  async #greet(linkId: string, { host, link }: Held, facts: HostFacts): Promise<void> {
    const { store, registry } = this.#options;
    const isFirst = !this.#isLinked(linkId);
    const row = registry.find(host.id);
    // It would end the other's turns, as ones that it knows nothing of. A link that is only silent ends in seconds.
    if (isFirst && row && !row.isLocal && registry.linkOf(row) && row.facts?.instance !== facts.instance) {
      link.send({
        type: "refused",
        reason: `Another host is connected as ${host.name}, with this key. This one waits for it to go.`,
      });
      return link.close(CLOSE_GOING_AWAY, "its key is in use");
    }
    for (const other of this.#held.values()) {
      if (other.host.id === host.id && other.link !== link) other.link.close(CLOSE_GOING_AWAY, "replaced");
    }
    await store.hosts.note(host.id, { linkId, facts, heardAt: link.heardAt });
    await registry.announce();
    if (!registry.find(host.id)) return link.close(CLOSE_UNAUTHENTICATED, "removed");
    await link.sendOrders();
    if (link.hasEnded) return;
    registry.linksHere.set(host.id, linkId);
    registry.changed.emit();
    this.agentsChanged.emit();
    // Whatever has changed during that read was not sent on to it.
    void link.sendOrders();
    if (isFirst) this.linked.emit(host);
  }

  #forget(linkId: string, { host, link }: Held): void {
    const { registry } = this.#options;
    if (this.#isLinked(linkId)) registry.linksHere.delete(host.id);
    this.#held.delete(linkId);
    registry.changed.emit();
    this.#note(host, { linkId: null, heardAt: link.heardAt }, linkId);
  }

  /** If the database is away, the row is put right by the host's next link. */
  #note({ id }: HostRow, news: { linkId?: null; heardAt: Date }, ifLinkId: string): void {
    const { store, registry } = this.#options;
    const noting = store.hosts
      .note(id, news, ifLinkId)
      .then(() => registry.announce())
      .catch(() => {})
      .finally(() => this.#noting.delete(noting));
    this.#noting.add(noting);
  }

  #isLinked(linkId: string): boolean {
    return this.#options.registry.linksHere.get(this.#held.get(linkId)?.host.id ?? "") === linkId;
  }

  #sendOrders(): void {
    for (const [linkId, { link }] of this.#held) if (this.#isLinked(linkId)) void link.sendOrders();
  }
}

function mayChangeOrders(change: Change): boolean {
  // An import makes thousands of turns. They have no host, so they cost no read of the orders.
  if (change.type === "turn.put") return change.turn.host !== null || change.turn.steers !== null;
  if (change.type === "conversation.put") return Object.keys(change.conversation.options).length > 0;
  return change.type === "message.put" && change.message.kind === "permission";
}
