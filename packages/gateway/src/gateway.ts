import {
  type Cancel,
  CLOSE_GOING_AWAY,
  CLOSE_UNAUTHENTICATED,
  type Clock,
  Listeners,
  repeat,
  WATCHED_LISTS,
  type WatchedList,
} from "@rejoin/protocol";
import { type Hint, mentions, type Store } from "@rejoin/store";
import type { ReadRoute } from "./follows/follows.ts";
import type { Grants } from "./grants.ts";
import { Heartbeats } from "./heartbeats.ts";
import { HintFollower } from "./hint-follower.ts";
import { ListRevisions } from "./list-revisions.ts";
import type { Parts } from "./parts.ts";
import type { Peer, Principal } from "./peer.ts";
import { Session } from "./session.ts";
import { Topics } from "./topics.ts";

export const HEAD_CHECK_MS = 2000;
/** Each process keeps these for itself, so a change to them is no news to another. */
const OWN_LISTS: WatchedList[] = ["imports", "hosts"];

export interface GatewayOptions {
  store: Store;
  grants: Grants;
  clock: Clock;
  /** For the routes that sockets follow. */
  read: ReadRoute;
  onError(error: unknown): void;
}

/** Delivers the store's commits to sockets, whichever process made them. */
export class Gateway {
  /** Each answer to a subscribe: its disposition, and the reason for it if there is one. */
  readonly subscribed: Parts["subscribed"] = new Listeners();
  readonly #parts: Parts;
  readonly #lists: ListRevisions;
  readonly #sessions = new Set<Session>();
  /** Apart from the checks, so that a stalled database does not look like a dead socket. */
  readonly #heartbeats: Heartbeats;
  readonly #otherSockets = new Map<Principal, () => void>();
  readonly #stops: Cancel[];

  constructor({ store, grants, clock, read, onError }: GatewayOptions) {
    const topics = new Topics(store);
    const hintFollower = new HintFollower(topics, onError);
    this.#parts = { store, grants, topics, clock, read, subscribed: this.subscribed, onError };
    this.#heartbeats = new Heartbeats(clock);
    this.#lists = new ListRevisions(clock, (concerns) => {
      for (const session of this.#sessions) if (concerns(session.principal.userId)) session.announceRevisions();
    });
    this.#stops = [
      store.events.committed.add((commit) => topics.publish(commit)),
      store.events.relisted.add((userIds) => {
        for (const userId of userIds) this.#lists.bump("conversations", userId);
      }),
      store.hints.heard.add((hint) => {
        hintFollower.hear(hint);
        this.#hearOfLists(hint);
      }),
      repeat(clock, HEAD_CHECK_MS, () => topics.check().catch(onError)),
      repeat(clock, HEAD_CHECK_MS, () => this.#checkRevocations().catch(onError)),
      () => this.#lists.close(),
    ];
  }

  /** How many conversations have a subscriber. */
  get topicCount(): number {
    return this.#parts.topics.size;
  }

  get socketCount(): number {
    return this.#sessions.size;
  }

  get subscriptionCount(): number {
    return this.#parts.topics.followers.length;
  }

  /** The caller has authenticated the peer. It passes on each text frame, and ends the session when the socket goes. */
  accept(peer: Peer, principal: Principal): Session {
    const session = new Session(peer, principal, this.#parts, this.#lists, () => {
      this.#sessions.delete(session);
      this.#heartbeats.delete(session);
    });
    this.#sessions.add(session);
    this.#heartbeats.add(session);
    return session;
  }

  /** For a socket that is not the gateway's own. It calls back if this process or another revokes the credential. */
  watchCredential(principal: Principal, onRevoked: () => void): Cancel {
    this.#otherSockets.set(principal, onRevoked);
    return () => this.#otherSockets.delete(principal);
  }

  /** A user's list, or everyone's, may have changed. */
  outdate(list: WatchedList, userId?: string): void {
    this.#lists.bump(list, userId);
    if (!OWN_LISTS.includes(list))
      void this.#parts.store.hints.send({ outdated: [userId ? `${list} ${userId}` : list] });
  }

  /** Tells every socket that watches why nothing can be stored or, with undefined, that all is well. */
  setCannotSave(cause: string | undefined): void {
    if (cause === this.#lists.cannotSave) return;
    this.#lists.cannotSave = cause;
    for (const session of this.#sessions) session.announceRevisions();
  }

  /** Ends the panels of a plugin that has been changed, disabled or, with null, removed. */
  retirePlugin(pluginId: string, currentGeneration: number | null): void {
    this.#parts.topics.retirePanels(({ id, generation }) => id !== pluginId || generation === currentGeneration);
    this.outdate("plugins");
  }

  revoke(credentialId: string): void {
    this.#signOut(new Set([credentialId]));
    this.outdate("accounts");
  }

  /** Takes no more frames, answers the writes in hand, and then closes, so that no writer is left in doubt. */
  async drain(): Promise<void> {
    await Promise.all([...this.#sessions].map((session) => session.finishWrites()));
    this.close();
  }

  close(): void {
    for (const stop of this.#stops) stop();
    for (const session of this.#sessions) session.close(CLOSE_GOING_AWAY, "the server is stopping");
  }

  #hearOfLists({ relisted = [], outdated = [] }: Hint): void {
    for (const userId of relisted === "all" ? [undefined] : relisted) this.#lists.bump("conversations", userId);
    for (const entry of outdated === "all" ? WATCHED_LISTS : outdated) {
      const [name, userId] = entry.split(" ");
      const list = WATCHED_LISTS.find((one) => one === name && !OWN_LISTS.includes(one));
      if (list) this.#lists.bump(list, userId);
    }
    if (mentions(outdated, "accounts") || mentions(outdated, "plugins")) {
      this.#checkRevocations().catch(this.#parts.onError);
    }
  }

  /** Also finds a credential that was revoked between its check and its socket's opening. */
  async #checkRevocations(): Promise<void> {
    const { store, topics } = this.#parts;
    const credentialIds = new Set<string>();
    for (const { credentialId } of [
      ...this.#otherSockets.keys(),
      ...Array.from(this.#sessions, (one) => one.principal),
    ]) {
      if (credentialId) credentialIds.add(credentialId);
    }
    if (credentialIds.size > 0) this.#signOut(new Set(await store.accounts.findRevoked([...credentialIds])));

    const panels = store.exclusive ? [] : topics.followers.filter(({ reader }) => reader.plugin);
    if (panels.length === 0) return;
    const generations = new Map((await store.plugins.list()).map(({ id, generation }) => [id, generation]));
    topics.retirePanels(({ id, generation }) => generations.get(id) === generation, panels);
  }

  #signOut(credentialIds: Set<string>): void {
    for (const session of this.#sessions) {
      if (credentialIds.has(session.principal.credentialId ?? "")) session.close(CLOSE_UNAUTHENTICATED, "signed out");
    }
    for (const [{ credentialId }, onRevoked] of this.#otherSockets)
      if (credentialIds.has(credentialId ?? "")) onRevoked();
  }
}
