import { copyOf, follow, type RejoinClient, type Snapshot } from "@rejoin/client";
import { type Cancel, type ListedConversation, Listeners } from "@rejoin/protocol";
import type { QueryClient } from "@tanstack/react-query";
import { dismissNotifications } from "../push/browser-push.ts";
import { copyStore } from "./copy-store.ts";
import { currentReads, isKept } from "./kept-reads.ts";
import { panelCopies } from "./panel-copies.ts";
import { PAGE_BUILD } from "./service-worker.ts";

/** A stream changes a snapshot many times a second. */
const SAVE_DELAY_MS = 1000;
/** How many of the latest conversations an installed app saves, even if they have not been opened. */
const FETCHED_AHEAD = 10;

/** When each copy that has been loaded was saved. */
export const savedTimes = new Map<string, Date>();

export async function loadCopy(id: string): Promise<unknown> {
  const saved = await copyStore.load(id);
  if (saved) savedTimes.set(id, new Date(saved.savedAt));
  if (saved?.build === PAGE_BUILD) panelCopies.loaded.set(id, saved?.panels);
  return saved && { ...saved.copy, ...(saved.build !== PAGE_BUILD && { position: null }) };
}

/** Keeps recent conversations and the list on this device. */
export class DeviceCopy {
  readonly changed = new Listeners();
  keptIds: string[] = [];
  readonly #client: RejoinClient;
  readonly #queries: QueryClient;
  readonly #unsaved = new Map<string, Snapshot>();
  #saveTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(client: RejoinClient, queries: QueryClient) {
    this.#client = client;
    this.#queries = queries;
  }

  /** What is unsaved when it is stopped is dropped, so that nothing is written after a sign-out has cleared the copy. */
  start(): Cancel {
    const save = (): void => this.#save();
    void this.#recount().then(copyStore.removeStrayBodies);
    document.addEventListener("visibilitychange", save);
    const stops = [
      this.#client.updated.add((id) => this.#noteChange(id)),
      panelCopies.changed.add((id) => this.#noteChange(id)),
      this.#client.removed.add((id) => void this.#forget(id)),
      this.#queries.getQueryCache().subscribe(({ type, query }) => {
        if (type === "updated" && isKept(query)) this.#saveSoon();
      }),
    ];
    return () => {
      for (const stop of stops) stop();
      panelCopies.loaded.clear();
      document.removeEventListener("visibilitychange", save);
      clearTimeout(this.#saveTimer);
      this.#saveTimer = undefined;
    };
  }

  /** Forgets each of these conversations once it is deleted, trashed or unshared. Being off the recent list is not enough. */
  pruneAmong(ids: string[]): Cancel {
    return follow(this.#client.connection, {
      route: "listConversations",
      input: { ids: ids.join() },
      held: undefined,
      onReply: ({ conversations }) => {
        for (const id of ids) if (conversations.every((one) => one.id !== id)) void this.#forget(id);
      },
      onFailure() {},
    });
  }

  /** Saves the latest conversations that have changed, by viewing them one at a time. */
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

  #noteChange(id: string): void {
    const { snapshot, isShowingCopy } = this.#client.conversation(id);
    if (!snapshot || isShowingCopy) return;
    if (snapshot.conversation.trashedAt) void this.#forget(id);
    else {
      this.#unsaved.set(id, snapshot);
      this.#saveSoon();
    }
  }

  async #forget(id: string): Promise<void> {
    panelCopies.loaded.delete(id);
    this.#unsaved.delete(id);
    await Promise.all([copyStore.remove(id), dismissNotifications(id)]);
    await this.#recount();
  }

  async #recount(): Promise<void> {
    const ids = [...(await copyStore.heads()).keys()].sort();
    if (ids.join() === this.keptIds.join()) return;
    this.keptIds = ids;
    this.changed.emit();
  }

  #saveSoon(): void {
    this.#saveTimer ??= setTimeout(() => this.#save(), SAVE_DELAY_MS);
  }

  #save(): void {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = undefined;
    for (const [id, snapshot] of this.#unsaved) {
      const sync = this.#client.conversation(id);
      const copy = copyOf(snapshot, sync.snapshot === snapshot ? sync.position : null);
      if (!copy) continue;
      const head = Math.max(copy.conversation.head, ...[...copy.messages, ...copy.turns].map(({ seq }) => seq));
      void copyStore
        .save(
          { copy, panels: panelCopies.of(id), head, savedAt: Date.now(), build: PAGE_BUILD },
          snapshot.messages.rows,
        )
        .then(() => void (this.keptIds.includes(id) || this.#recount()));
    }
    this.#unsaved.clear();
    void copyStore.saveReads(currentReads(this.#queries));
  }
}
