import { type Clock, conversationNotFound, RejoinError } from "@rejoin/protocol";
import type { Database } from "../database/database.ts";
import type { CommitUse } from "../database/driver.ts";
import type { Hints } from "../hints.ts";
import { assertAllowed } from "../read/conversations.ts";
import { Changeset } from "./changeset.ts";
import { type Commit, commitOf, type Difference, finish } from "./difference.ts";
import { loadChangesets } from "./load-changesets.ts";
import type { Mutation } from "./mutation.ts";
import { saveIfUnchanged, saveLocked } from "./save-differences.ts";
import { StateCache } from "./state-cache.ts";

/** A mutation whose writer has not been answered. */
export interface Waiting {
  mutation: Mutation<unknown>;
  bytes: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Commits a batch, publishes its changes, and then answers its writers. */
export class Committer {
  readonly #database: Database;
  readonly #hints: Hints;
  readonly #clock: Clock;
  readonly #onCommit: (commit: Commit) => void;
  readonly #cache = new StateCache();

  constructor(database: Database, hints: Hints, clock: Clock, onCommit: (commit: Commit) => void) {
    this.#database = database;
    this.#hints = hints;
    this.#clock = clock;
    this.#onCommit = onCommit;
  }

  async commit(batch: Waiting[], use: CommitUse): Promise<void> {
    const settled = await this.#commitFromMemory(batch, use);
    const rest = batch.filter(({ mutation }) => !settled.has(mutation.conversationId));
    if (rest.length > 0) await this.#commitUnderLock(rest, use);
  }

  /** The quick way, for conversations that are remembered. Gives those whose writers it has answered. */
  async #commitFromMemory(batch: Waiting[], use: CommitUse): Promise<Set<string>> {
    const guesses = this.#decideFromMemory(batch);
    if (guesses.length === 0) return new Set();
    try {
      const differences = guesses.map(({ difference }) => difference);
      const saved = await this.#database.commitStatement((db) => saveIfUnchanged(db, differences, this.#hints), use);
      const done = guesses.filter(({ difference }) => saved.has(difference.conversation.id));
      for (const { changeset, difference } of done) {
        this.#onCommit(commitOf(difference));
        this.#cache.keep(changeset);
      }
      for (const { decided } of done) for (const { waiting, result } of decided) waiting.resolve(result);
      return saved;
    } catch (error) {
      if (wasRefused(error)) return new Set();
      // It may have been committed, so it cannot be tried again.
      for (const { decided } of guesses) for (const { waiting } of decided) waiting.reject(error);
      return new Set(guesses.map(({ difference }) => difference.conversation.id));
    }
  }

  /** A refusal may come of a state that is out of date, so it is left to be decided again under the lock. */
  #decideFromMemory(batch: Waiting[]): (Decisions & { difference: Difference })[] {
    const now = new Date(this.#clock.now());
    const byConversation = new Map<string, Decisions | null>();
    for (const waiting of batch) {
      const { conversationId } = waiting.mutation;
      const known = byConversation.get(conversationId);
      const state = known !== null && this.#cache.stateFor(waiting.mutation);
      const decisions = state && (known ?? { changeset: new Changeset(state, now), decided: [] });
      const decision = decisions && decide(waiting, decisions.changeset);
      if (decisions && decision) decisions.decided.push(decision);
      byConversation.set(conversationId, decisions && decision && !decision.isRefused ? decisions : null);
    }
    return [...byConversation.values()].flatMap((decisions) => {
      const difference = decisions && finish(decisions.changeset);
      const isPlain = difference?.isPublic && difference.conversation.epochs === difference.before.epochs;
      return decisions && difference && isPlain
        ? { changeset: decisions.changeset, decided: decisions.decided, difference }
        : [];
    });
  }

  async #commitUnderLock(batch: Waiting[], use: CommitUse): Promise<void> {
    let done: { changesets: Changeset[]; decided: Decision[]; commits: Commit[] };
    try {
      done = await this.#database.commitTransaction(async (db) => {
        const mutations = batch.map(({ mutation }) => mutation);
        const loaded = await loadChangesets(db, mutations, new Date(this.#clock.now()));
        const decided = batch.map((waiting) => decide(waiting, loaded.get(waiting.mutation.conversationId)));
        const changesets = [...loaded.values()];
        const differences = changesets.flatMap((changeset) => finish(changeset) ?? []);
        return { changesets, decided, commits: await saveLocked(db, differences, this.#hints) };
      }, use);
    } catch (error) {
      // The database does not say which write it refused, so each gets a transaction of its own.
      if (batch.length > 1 && wasRefused(error))
        for (const waiting of batch) await this.#commitUnderLock([waiting], use);
      else for (const waiting of batch) waiting.reject(error);
      return;
    }
    for (const commit of done.commits) this.#onCommit(commit);
    for (const changeset of done.changesets) this.#cache.keep(changeset);
    // Even a refusal waits for the commit, since it may rest on an earlier write of the same batch.
    for (const { waiting, isRefused, result } of done.decided) (isRefused ? waiting.reject : waiting.resolve)(result);
  }
}

/** So nothing was committed, and one write or one damaged row may be all that is at fault. */
const wasRefused = (error: unknown): boolean => error instanceof RejoinError && error.code === "internal_error";

interface Decision {
  waiting: Waiting;
  isRefused: boolean;
  /** Or the error. */
  result: unknown;
}

interface Decisions {
  changeset: Changeset;
  decided: Decision[];
}

function decide(waiting: Waiting, changeset: Changeset | undefined): Decision {
  const { mutation } = waiting;
  try {
    if (!changeset) throw conversationNotFound();
    assertAllowed(changeset.conversation, mutation, mutation.level ?? "write");
    return { waiting, isRefused: false, result: changeset.attempt(mutation.userId, () => mutation.apply(changeset)) };
  } catch (error) {
    return { waiting, isRefused: true, result: error };
  }
}
