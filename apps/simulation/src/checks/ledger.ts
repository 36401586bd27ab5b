import { CONVERSATION_IDS, GUEST_ID } from "../world/fixtures.ts";
import type { Scheduler } from "../world/scheduler.ts";
import { History, type Intent, type RowKind, type Version } from "./history.ts";

/** All that the ledger takes from the database, after each write: not what was written, only how far it got. */
export interface Facts {
  /** A deleted conversation has one too, since a write can share a commit with the deletion. */
  heads: Record<string, number>;
  /** Those that are not deleted. */
  conversations: string[];
  credentials: string[];
  epoch: string;
  /** Null while the plugin is disabled. */
  pluginGeneration: number | null;
}

export interface Access {
  userId: string;
  conversationId: string;
  /** For a panel, the generation of the plugin that it was mounted with. */
  generation: number | null;
}

interface Pending {
  intent: Intent;
  committed: boolean;
}

/** The independent record of what has been committed, which everything else is checked against. */
export class Ledger {
  /** How many times the simulation has restored the database. The product's own `epoch` also moves for other causes. */
  era = 0;
  /** Goes up whenever someone may have gained or lost access. */
  accessChanges = 0;
  readonly #scheduler: Scheduler;
  readonly #pending = new Map<string, Pending>();
  /** For each conversation, one history for each era. */
  readonly #histories = new Map<string, History[]>(CONVERSATION_IDS.map((id) => [id, [new History(id)]]));
  #facts: Facts = { heads: {}, conversations: [], credentials: [], epoch: "", pluginGeneration: null };

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  get credentials(): string[] {
    return this.#facts.credentials;
  }

  get epoch(): string {
    return this.#facts.epoch;
  }

  get pluginGeneration(): number | null {
    return this.#facts.pluginGeneration;
  }

  history(conversationId: string): History {
    const history = this.#histories.get(conversationId)?.at(-1);
    if (!history) throw new Error(`There is no conversation "${conversationId}".`);
    return history;
  }

  /** Those that a restore has undone too. */
  everWritten(conversationId: string, of: RowKind, id: string): Version[] {
    return this.#histories.get(conversationId)?.flatMap((history) => history.versionsOf(of, id)) ?? [];
  }

  mayRead({ userId, conversationId, generation }: Access): boolean {
    if (
      !this.#facts.conversations.includes(conversationId) ||
      (generation !== null && generation !== this.pluginGeneration)
    )
      return false;
    const history = this.history(conversationId);
    return userId !== GUEST_ID || history.sharedSince(history.head);
  }

  /** The next move of this conversation's head will be this write. */
  intend(conversationId: string, intent: Intent): Pending {
    const pending = { intent, committed: false };
    this.#pending.set(conversationId, pending);
    return pending;
  }

  observe(facts: Facts): void {
    const accessIn = ({ conversations, pluginGeneration }: Facts): string => `${conversations} ${pluginGeneration}`;
    if (accessIn(facts) !== accessIn(this.#facts)) this.accessChanges++;
    this.#facts = facts;
    for (const id of CONVERSATION_IDS) {
      const head = facts.heads[id];
      if (head !== undefined && head !== this.history(id).head) this.#commit(id, head);
    }
  }

  rewind(heads: Facts["heads"]): void {
    this.era++;
    this.accessChanges++;
    for (const [id, histories] of this.#histories) histories.push(this.history(id).copy(heads[id]));
  }

  #commit(conversationId: string, head: number): void {
    const history = this.history(conversationId);
    const pending = this.#pending.get(conversationId);
    if (pending && !pending.committed) {
      pending.committed = true;
      history.apply(pending.intent);
      if ("shared" in pending.intent) this.accessChanges++;
    }
    this.#scheduler.note(`${conversationId} is committed up to ${head}`);
    if (history.head !== head)
      this.#scheduler.violate(
        "store-keeps-writes",
        `${conversationId} is at ${head}, and its writes make ${history.head}`,
      );
  }
}
