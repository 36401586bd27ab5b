import {
  type Cancel,
  CLOSE_UNAUTHENTICATED,
  type Clock,
  HEARTBEAT_MS,
  Listeners,
  repeat,
  type WatchedList,
} from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import type { Grants } from "./grants.ts";
import { ListRevisions } from "./list-revisions.ts";
import type { Peer, Principal } from "./peer.ts";
import { Session } from "./session.ts";
import type { Services } from "./subscription.ts";
import { Topics } from "./topics.ts";

export const HEAD_CHECK_MS = 2000;
const CLOSE_GOING_AWAY = 1001;

export interface GatewayOptions {
  store: Store;
  grants: Grants;
  clock: Clock;
  onError(error: unknown): void;
}

/** Delivers the store's commits to sockets. */
export class Gateway {
  /** Each credential that is revoked, for whoever else holds a socket of its. */
  readonly revoked = new Listeners<string>();
  readonly #services: Services;
  readonly #lists: ListRevisions;
  readonly #sessions = new Set<Session>();
  readonly #stops: Cancel[];

  constructor({ store, grants, clock, onError }: GatewayOptions) {
    const topics = new Topics();
    this.#services = { store, grants, topics, onError };
    this.#lists = new ListRevisions(clock, (concerns) => {
      for (const session of this.#sessions) if (concerns(session.principal.userId)) session.announceRevisions();
    });
    this.#stops = [
      store.commits.add((commit) => {
        topics.publish(commit);
        for (const userId of commit.relisted) this.#lists.bump("conversations", userId);
      }),
      // Apart from the check of heads, so that a stalled database does not look like a dead socket.
      repeat(clock, HEARTBEAT_MS, () => {
        for (const session of this.#sessions) session.heartbeat();
      }),
      repeat(clock, HEAD_CHECK_MS, () => topics.checkHeads(store).catch(onError)),
      () => this.#lists.close(),
    ];
  }

  /** How many conversations have a subscriber. */
  get topicCount(): number {
    return this.#services.topics.size;
  }

  /** The caller has authenticated the peer. It passes on each text frame, and ends the session when the socket goes. */
  accept(peer: Peer, principal: Principal): Session {
    const session = new Session(peer, principal, this.#services, this.#lists, () => this.#sessions.delete(session));
    this.#sessions.add(session);
    return session;
  }

  /** Tells a user's sockets, or everyone's, to read a list again. */
  outdate(list: WatchedList, userId?: string): void {
    this.#lists.bump(list, userId);
  }

  /** Ends the panels of a plugin that has been changed, disabled or, with null, removed. */
  retirePlugin(pluginId: string, currentGeneration: number | null): void {
    this.#services.topics.retirePlugin(pluginId, currentGeneration);
    this.outdate("plugins");
  }

  revoke(credentialId: string): void {
    for (const session of this.#sessions) {
      if (session.principal.credentialId === credentialId) session.close(CLOSE_UNAUTHENTICATED, "signed out");
    }
    this.revoked.emit(credentialId);
    this.outdate("accounts");
  }

  close(): void {
    for (const stop of this.#stops) stop();
    for (const session of this.#sessions) session.close(CLOSE_GOING_AWAY, "the server is stopping");
  }
}
