// What this browser keeps of its user's conversations. All of it can be read from the server again.
import type { SnapshotCopy } from "@rejoin/client";
import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { signInState } from "./sign-in-state.ts";

const MAX_CONVERSATIONS = 30;

interface SavedConversation {
  copy: SnapshotCopy;
  savedAt: number;
  /** The furthest position that it shows. */
  head: number;
}

export interface SavedRead {
  route: string;
  key: readonly unknown[];
  data: unknown;
}

interface Schema extends DBSchema {
  conversations: { key: string; value: SavedConversation; indexes: { byAge: [savedAt: number, head: number] } };
  reads: { key: "all"; value: SavedRead[] };
}

/** Storage that is full or forbidden only means that there is no copy. */
async function withDatabase<Result>(work: (db: IDBPDatabase<Schema>) => Promise<Result>): Promise<Result | undefined> {
  try {
    // Opened for each use, since browsers close a connection that is kept, as when a phone puts the page away.
    const db = await openDB<Schema>("rejoin-copy", 1, {
      upgrade(created) {
        created.createObjectStore("conversations").createIndex("byAge", ["savedAt", "head"]);
        created.createObjectStore("reads");
      },
    });
    return await work(db).finally(() => db.close());
  } catch {
    return undefined;
  }
}

/** A tab that slept through a sign-out may run its timers before it hears of that. */
function whileSignedIn(write: (db: IDBPDatabase<Schema>) => Promise<void>): Promise<void> {
  return withDatabase(async (db) => (signInState() === "signed-in" ? write(db) : undefined));
}

export const copyStore = {
  load: (id: string): Promise<SavedConversation | undefined> => withDatabase((db) => db.get("conversations", id)),

  save: (saved: SavedConversation): Promise<void> =>
    whileSignedIn(async (db) => {
      const { store, done } = db.transaction("conversations", "readwrite");
      const evict = async (): Promise<void> => {
        const ids = await store.index("byAge").getAllKeys();
        await Promise.all(ids.slice(0, -MAX_CONVERSATIONS).map((id) => store.delete(id)));
      };
      await Promise.all([store.put(saved, saved.copy.conversation.id), evict(), done]);
    }),

  remove: (id: string): Promise<void> => withDatabase((db) => db.delete("conversations", id)),

  /** By id, with no message read. */
  async heads(): Promise<Map<string, number>> {
    const heads = new Map<string, number>();
    await withDatabase(async (db) => {
      const index = db.transaction("conversations").store.index("byAge");
      for (let cursor = await index.openKeyCursor(); cursor; cursor = await cursor.continue()) {
        heads.set(cursor.primaryKey, cursor.key[1]);
      }
    });
    return heads;
  },

  loadReads: async (): Promise<SavedRead[]> => (await withDatabase((db) => db.get("reads", "all"))) ?? [],

  /** They replace the earlier reads of their routes. */
  saveReads: (reads: SavedRead[]): Promise<void> =>
    whileSignedIn(async (db) => {
      const { store, done } = db.transaction("reads", "readwrite");
      const merge = (old: SavedRead[] = []): Promise<unknown> =>
        store.put([...old.filter(({ route }) => reads.every((read) => read.route !== route)), ...reads], "all");
      await Promise.all([store.get("all").then(merge), done]);
    }),

  clear: (): Promise<void> =>
    withDatabase(async (db) => void (await Promise.all([db.clear("conversations"), db.clear("reads")]))),
};
