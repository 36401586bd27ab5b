import { type Clock, ignoreNotFound, isCodingAgent, LEASE_MS } from "@rejoin/protocol";
import { type Changeset, isWritersLease, type Lease, type Store, type TurnRow } from "@rejoin/store";
import pLimit from "p-limit";
import { end, lastAlive, SWEEP_MS } from "./queue.ts";

/** Hundreds in one commit would hold up the tokens of all those turns. */
const LEASES_AT_ONCE = 20;
/** But a sweep must stay far shorter than a lease. */
const MAX_COMMITS = 10;

/** Keeps the leases of running turns true: it renews those of the hosts that it can hear, and ends those that are over. */
export class Leases {
  /** As of the last sweep. */
  heldHere = 0;
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #isLinkedHere: (hostId: string) => boolean;
  /** Nobody can renew while the server or the database is away, so each is given a lease's time to come back. */
  #reachableSince = 0;
  #sweptAt = 0;

  constructor(store: Store, clock: Clock, isLinkedHere: (hostId: string) => boolean) {
    this.#store = store;
    this.#clock = clock;
    this.#isLinkedHere = isLinkedHere;
  }

  async sweep(): Promise<void> {
    const leases = await this.#store.turnLists.readLeases();
    const now = this.#clock.now();
    if (now - this.#sweptAt > 1.5 * SWEEP_MS) this.#reachableSince = now;
    this.#sweptAt = now;
    const mayLapse = now >= this.#reachableSince + LEASE_MS;
    this.heldHere = leases.filter(({ holder }) => this.#isLinkedHere(holder)).length;
    const atOnce = Math.max(LEASES_AT_ONCE, Math.ceil(leases.length / MAX_COMMITS));
    await pLimit(atOnce).map(leases, (lease) => this.#settle(lease, mayLapse));
  }

  async #settle(lease: Lease, mayLapse: boolean): Promise<void> {
    const { holder, isHostKnown, agent, lapsed } = lease;
    const interrupt = (changeset: Changeset, turn: TurnRow): void =>
      end(changeset, turn, { status: "interrupted", at: lastAlive(changeset, turn) });

    if (this.#isLinkedHere(holder))
      return this.#change(lease, (changeset, turn) => changeset.lease(turn, holder, LEASE_MS));
    const isWriter = isWritersLease(holder);
    if (!isWriter && !isHostKnown) return this.#change(lease, interrupt);
    // A coding agent goes on with nobody listening, for hours if need be.
    if (!lapsed || !mayLapse || (!isWriter && isCodingAgent(agent))) return;
    await this.#change(lease, (changeset, turn) => changeset.leaseHasLapsed(turn) && interrupt(changeset, turn));
  }

  /** Looked at again under the lock, since the turn may have moved on after it was read. */
  async #change(
    { conversationId, turnId, holder }: Lease,
    apply: (changeset: Changeset, turn: TurnRow) => void,
  ): Promise<void> {
    await this.#store
      .mutate({
        conversationId,
        userId: null,
        needs: { unfinished: !this.#isLinkedHere(holder), turns: [turnId] },
        apply(changeset) {
          const turn = changeset.turn(turnId);
          if (turn?.leaseHolder === holder) apply(changeset, turn);
        },
      })
      .catch(ignoreNotFound);
  }
}
