// What this browser keeps of its user's conversations. All of it can be read from the server again.
import type { SnapshotCopy } from "@rejoin/client";
import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { signInState } from "./sign-in-state.ts";

const MAX_CONVERSATIONS = 30;
/** With these two, the bodies take 100 MB at the very most. */
const MAX_BODIES = 400;
const MAX_BODY_BYTES = 256 * 1024;

interface SavedConversation {
  copy: SnapshotCopy;
  savedAt: number;
  /** The furthest position that it shows. */
  head: number;
  /** The page's. Another may read the same rows differently, so it reads them all again. */
  build?: string;
}

/** A picture or a long message, by its conversation and a name that changes whenever its bytes do. */
export type BodyKey = [conversationId: string, name: string];

export interface SavedRead {
  route: string;
  key: readonly unknown[];
  data: unknown;
}

interface Schema extends DBSchema {
  conversations: { key: string; value: SavedConversation; indexes: { byAge: [savedAt: number, head: number] } };
  bodies: { key: BodyKey; value: { bytes: ArrayBuffer; savedAt: number }; indexes: { byAge: number } };
  reads: { key: "all"; value: SavedRead[] };
}

/** Storage that is full or forbidden only means that there is no copy. */
async function withDatabase<Result>(work: (db: IDBPDatabase<Schema>) => Promise<Result>): Promise<Result | undefined> {
  try {
    // Opened for each use, since browsers close a connection that is kept, as when a phone puts the page away.
    const db = await openDB<Schema>("rejoin-copy", 2, {
      upgrade(created, oldVersion) {
        if (oldVersion < 1) {
          created.createObjectStore("conversations").createIndex("byAge", ["savedAt", "head"]);
          created.createObjectStore("reads");
        }
        created.createObjectStore("bodies").createIndex("byAge", "savedAt");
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

/** An array sorts after any text, so the range holds all of that conversation's bodies. */
async function removeFrom(db: IDBPDatabase<Schema>, id: string): Promise<void> {
  await Promise.all([db.delete("conversations", id), db.delete("bodies", IDBKeyRange.bound([id], [id, []]))]);
}

export const copyStore = {
  load: (id: string): Promise<SavedConversation | undefined> => withDatabase((db) => db.get("conversations", id)),

  save: (saved: SavedConversation): Promise<void> =>
    whileSignedIn(async (db) => {
      await db.put("conversations", saved, saved.copy.conversation.id);
      const ids = await db.getAllKeysFromIndex("conversations", "byAge");
      for (const id of ids.slice(0, -MAX_CONVERSATIONS)) await removeFrom(db, id);
    }),

  remove: (id: string): Promise<void> => withDatabase((db) => removeFrom(db, id)),

  loadBody: async (key: BodyKey): Promise<ArrayBuffer | undefined> =>
    (await withDatabase((db) => db.get("bodies", key)))?.bytes,

  saveBody: (key: BodyKey, bytes: ArrayBuffer): Promise<void> =>
    whileSignedIn(async (db) => {
      if (bytes.byteLength > MAX_BODY_BYTES) return;
      await db.put("bodies", { bytes, savedAt: Date.now() }, key);
      for (const old of (await db.getAllKeysFromIndex("bodies", "byAge")).slice(0, -MAX_BODIES))
        await db.delete("bodies", old);
    }),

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
    withDatabase(async (db) => void (await Promise.all(Array.from(db.objectStoreNames, (name) => db.clear(name))))),
};
