import { createHash } from "node:crypto";
import type { Answer, ServerInput } from "@rejoin/link";
import { type Cancel, type Clock, newId, repeat } from "@rejoin/protocol";
import type { Access, Changeset, ConversationRow, Needs, Store } from "@rejoin/store";
import { Leases } from "./leases.ts";
import { answerPermission } from "./permissions.ts";
import * as queue from "./queue.ts";
import { stopAll } from "./stop-all.ts";

const STOP_CHECK_MS = 100;
const STOP_CHECKS = 150;

/** What the queue needs to know of hosts. */
export interface Placement {
  /** The host that is to run the conversation's next turn, if that can be reached now. */
  hostFor(conversation: Pick<ConversationRow, "agent" | "hostId">): { id: string; name: string } | undefined;
  isLinkedHere(hostId: string): boolean;
}

export interface TurnsOptions {
  store: Store;
  placement: Placement;
  clock: Clock;
  onError(error: unknown): void;
}

/** Queues, starts and stops turns. A running turn is a row that is leased to a host, and has nothing to do with any socket. */
export class Turns {
  readonly #options: TurnsOptions;
  readonly #leases: Leases;
  readonly #stops: Cancel[];
  #isClosed = false;

  constructor(options: TurnsOptions) {
    const { store, placement, clock } = options;
    this.#options = options;
    this.#leases = new Leases(store, clock, (hostId) => placement.isLinkedHere(hostId));
    this.#stops = [
      // A change to a turn always relists its conversation.
      store.hints.heard.add(({ relisted }) => void (relisted?.length && this.startReady())),
      repeat(clock, queue.SWEEP_MS, () => this.sweep()),
    ];
  }

  /** On the hosts that are linked to this server, as of the last few seconds. */
  get runningCount(): number {
    return this.#leases.heldHere;
  }

  /** Repeating a prompt's id starts nothing. `seq` is a position from which the prompt can be read. */
  prompt(access: Access, prompt: queue.Prompt): Promise<{ turnId: string; seq: number }> {
    const newTurnId = newId();
    const enqueue = (changeset: Changeset): { turnId: string; seq: number } => {
      const turnId = queue.enqueuePrompt(changeset, prompt, newTurnId);
      return { turnId, seq: changeset.message(prompt.id)?.seq ?? changeset.conversation.head };
    };
    const needs = { messageSizes: [prompt.id], turns: prompt.behind ? [prompt.behind] : [] };
    return this.change(access, needs, enqueue, { bytes: prompt.text.length, isCounted: true });
  }

  cancel(access: Access, turnId: string): Promise<void> {
    return this.change(access, { turns: [turnId] }, (changeset) => queue.cancel(changeset, turnId));
  }

  withdraw(access: Access, turnId: string): Promise<void> {
    return this.change(access, { turns: [turnId] }, (changeset) => queue.withdraw(changeset, turnId));
  }

  release(access: Access, turnId: string): Promise<void> {
    return this.change(access, { turns: [turnId] }, (changeset) => queue.release(changeset, turnId));
  }

  answerPermission(access: Access, messageId: string, answer: Answer): Promise<void> {
    return this.change(access, { messages: [messageId] }, (changeset) =>
      answerPermission(changeset, messageId, answer),
    );
  }

  /** The new turn's id follows from the old one's, so pressing Continue twice, on any devices, continues once. */
  async continue(access: Access, turnId: string, atReset?: boolean): Promise<string> {
    const nextId = createHash("sha256").update(turnId).digest("base64url").slice(0, 21);
    const enqueue = (changeset: Changeset): void => queue.enqueueContinuation(changeset, turnId, nextId, atReset);
    await this.change(access, { turns: [turnId, nextId] }, enqueue, { isCounted: true });
    return nextId;
  }

  /** Resolves once the agent's last words and files are in, unless its host is away or slow. */
  async stopAll(access: Access): Promise<void> {
    const { placement, clock } = this.#options;
    const isStopping = (changeset: Changeset): boolean =>
      Boolean(changeset.leasedTurn() && placement.hostFor(changeset.conversation));
    await this.change(access, {}, stopAll);
    for (let checks = 0; checks < STOP_CHECKS && (await this.change(access, {}, isStopping)); checks++)
      await new Promise<void>((resolve) => clock.after(STOP_CHECK_MS, resolve));
  }

  cancelAwaitingReset(access: Access): Promise<void> {
    return this.change(access, {}, queue.cancelAwaitingReset);
  }

  openUnprompted({ conversationId, turnId, now, since }: ServerInput<"openTurn">): Promise<void> {
    return this.change({ conversationId, userId: null }, { turns: [turnId] }, (changeset) =>
      queue.enqueueUnprompted(changeset, turnId, { clockOffsetMs: now - changeset.now.getTime(), since }),
    );
  }

  /** Its host has been removed. What was meant for that machine must not run on another without the owner's word. */
  unplace(conversationId: string, hostId: string): Promise<void> {
    return this.change({ conversationId, userId: null }, {}, (changeset) => {
      const turn = changeset.leasedTurn();
      if (turn?.leaseHolder === hostId)
        queue.end(changeset, turn, {
          status: "interrupted",
          error: "Its machine was removed. Whatever the agent did after that machine was last heard is not shown.",
        });
      queue.holdQueue(changeset, true);
      changeset.putConversation({ hostId: null });
    });
  }

  /** Makes a change to the queue, and in the same commit starts whichever turn is then ready. */
  change<Result>(
    access: Access,
    needs: Needs,
    apply: (changeset: Changeset) => Result,
    size: { bytes?: number; isCounted?: boolean } = {},
  ): Promise<Result> {
    const { store, placement } = this.#options;
    return store.mutate({
      ...access,
      needs: { ...needs, unfinished: true },
      ...size,
      apply(changeset) {
        const result = apply(changeset);
        const host = placement.hostFor(changeset.conversation);
        if (host) queue.startNext(changeset, host);
        return result;
      },
    });
  }

  /** Starts the turns that have waited for a host, or for a time. */
  startReady(): Promise<void> {
    const { store, placement } = this.#options;
    return this.#asChore(async () => {
      const ready = (await store.turnLists.listReadyToStart()).filter((one) => placement.hostFor(one));
      await Promise.all(ready.map(({ id }) => this.change({ conversationId: id, userId: null }, {}, () => {})));
    });
  }

  async sweep(): Promise<void> {
    await this.#asChore(() => this.#leases.sweep());
    await this.startReady();
  }

  close(): void {
    this.#isClosed = true;
    for (const stop of this.#stops) stop();
  }

  async #asChore(chore: () => Promise<void>): Promise<void> {
    if (!this.#isClosed) await chore().catch((error) => this.#isClosed || this.#options.onError(error));
  }
}
