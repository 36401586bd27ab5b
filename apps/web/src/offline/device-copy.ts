import { copyOf, type RejoinClient, type Snapshot } from "@rejoin/client";
import { type Cancel, type ListedConversation, RejoinError } from "@rejoin/protocol";
import type { QueryClient } from "@tanstack/react-query";
import { dismissNotifications } from "../push/browser-push.ts";
import { copyStore } from "./copy-store.ts";
import { currentReads, isKept, restoreReads } from "./kept-reads.ts";

/** A stream changes a snapshot many times a second. */
const SAVE_DELAY_MS = 1000;
/** The list changes all the time while an agent works, and pruning can take a request for each copy. */
const PRUNE_DELAY_MS = 5000;
/** How many of the list's latest an installed app keeps, without their having been opened. */
const FETCHED_AHEAD = 10;

/** Keeps recent conversations and the list on this device, and shows them when the server cannot be reached. */
export class DeviceCopy {
  readonly #client: RejoinClient;
  readonly #queries: QueryClient;
  readonly #unsaved = new Map<string, Snapshot>();
  /** The snapshots that came from this device, and when each was saved. */
  readonly #savedAt = new WeakMap<Snapshot, Date>();
  #listed = new Set<string>();
  #saveTimer: ReturnType<typeof setTimeout> | undefined;
  #pruneTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(client: RejoinClient, queries: QueryClient) {
    this.#client = client;
    this.#queries = queries;
  }

  /** What is unsaved when it is stopped is dropped, so that nothing is written after a sign-out has cleared the copy. */
  start(): Cancel {
    const save = (): void => this.#save();
    document.addEventListener("visibilitychange", save);
    const stops = [
      this.#client.updated.add((id) => {
        const { snapshot } = this.#client.conversation(id);
        if (!snapshot) return;
        if (snapshot.conversation.trashedAt) return void this.#forget(id);
        this.#unsaved.set(id, snapshot);
        this.#saveSoon();
      }),
      this.#client.removed.add((id) => void this.#forget(id)),
      this.#queries.getQueryCache().subscribe(({ type, query }) => {
        if (type === "updated" && isKept(query)) this.#saveSoon();
      }),
    ];
    return () => {
      for (const stop of stops) stop();
      document.removeEventListener("visibilitychange", save);
      for (const timer of [this.#saveTimer, this.#pruneTimer]) clearTimeout(timer);
      this.#saveTimer = this.#pruneTimer = undefined;
    };
  }

  async showReads(): Promise<void> {
    const saved = await copyStore.loadReads();
    // Once the socket is open, nothing would say that these lists must be read again.
    if (this.#client.connection.status !== "online") restoreReads(this.#queries, saved);
  }

  async showConversation(id: string): Promise<void> {
    const saved = await copyStore.load(id);
    const sync = this.#client.conversation(id);
    if (!saved || !sync.mounted || !sync.showCopy(saved.copy)) return;
    this.#savedAt.set(sync.snapshot as Snapshot, new Date(saved.savedAt));
    this.#unsaved.delete(id);
  }

  /** Undefined for one that has been read from the server. */
  savedAt(snapshot: Snapshot): Date | undefined {
    return this.#savedAt.get(snapshot);
  }

  pruneSoon(list: ListedConversation[]): void {
    this.#listed = new Set(list.map(({ id }) => id));
    this.#pruneTimer ??= setTimeout(() => this.#prune(), PRUNE_DELAY_MS);
  }

  /** Views each of the latest that has changed, one at a time, which saves it. */
  async fetchAhead(list: ListedConversation[], signal: AbortSignal): Promise<void> {
    const heads = await copyStore.heads();
    for (const { id, head, running } of list.slice(0, FETCHED_AHEAD)) {
      if (signal.aborted || running || (heads.get(id) ?? -1) >= head) continue;
      const sync = this.#client.conversation(id);
      const unmount = this.#client.view(id);
      while (sync.status.phase === "catching-up") await sync.changed.next();
      unmount();
    }
  }

  /** Forgets conversations that have been deleted, trashed or unshared. One that the list lacks may only be old, or archived. */
  async #prune(): Promise<void> {
    this.#pruneTimer = undefined;
    for (const id of (await copyStore.heads()).keys()) {
      if (this.#listed.has(id)) continue;
      const read = this.#client.api.call("getConversation", { conversationId: id });
      const isGone = await read.then(
        ({ conversation }) => conversation.trashedAt,
        (error) => RejoinError.from(error).code === "not_found",
      );
      if (isGone) await this.#forget(id);
    }
  }

  async #forget(id: string): Promise<void> {
    this.#unsaved.delete(id);
    await Promise.all([copyStore.remove(id), dismissNotifications(id)]);
  }

  #saveSoon(): void {
    this.#saveTimer ??= setTimeout(() => this.#save(), SAVE_DELAY_MS);
  }

  #save(): void {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = undefined;
    for (const snapshot of this.#unsaved.values()) {
      const copy = copyOf(snapshot);
      if (!copy) continue;
      const head = Math.max(copy.conversation.head, ...[...copy.messages, ...copy.turns].map(({ seq }) => seq));
      void copyStore.save({ copy, head, savedAt: Date.now() });
    }
    this.#unsaved.clear();
    void copyStore.saveReads(currentReads(this.#queries));
  }
}
