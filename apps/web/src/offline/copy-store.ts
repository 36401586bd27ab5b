// What this browser keeps of its user's conversations. All of it can be read from the server again.
import { type BrowserDatabase, inTransaction, type SnapshotCopy, type Transaction } from "@rejoin/client";
import { attachmentsOf, type Message } from "@rejoin/protocol";
import type { DBSchema } from "idb";
import type { PanelCopies } from "./panel-copies.ts";
import { signInState } from "./sign-in-state.ts";

const MAX_CONVERSATIONS = 30;
/** With these two, the bodies take 100 MB at the very most. */
const MAX_BODIES = 400;
const MAX_BODY_BYTES = 256 * 1024;

interface SavedConversation {
  copy: SnapshotCopy;
  panels?: PanelCopies;
  savedAt: number;
  /** The furthest position that it shows. */
  head: number;
  /** The build of the page that saved it. Another build may parse the same rows differently, so it reads them all again. */
  build?: string;
}

/** A picture or a long message. Its source is a version of a message, or an attachment's id. */
export type BodyKey = [conversationId: string, source: string, form: string];

/** Changes whenever its content does, even if the database was restored from a backup and has used its `seq` again. */
export const versionOf = ({ id, seq, updatedAt }: Message): string => `${id} ${seq} ${updatedAt}`;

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

const COPY: BrowserDatabase<Schema> = {
  name: "rejoin-copy",
  version: 2,
  upgrade(created, oldVersion) {
    if (oldVersion < 1) {
      created.createObjectStore("conversations").createIndex("byAge", ["savedAt", "head"]);
      created.createObjectStore("reads");
    }
    created.createObjectStore("bodies").createIndex("byAge", "savedAt");
  },
};
type Writing = Transaction<Schema, "readwrite">;

// Storage that is full or forbidden only means that there is no copy.
const read = <Result>(work: (copy: Transaction<Schema, "readonly">) => Promise<Result>): Promise<Result | undefined> =>
  inTransaction(COPY, "readonly", work).catch(() => undefined);
const write = (work: (copy: Writing) => Promise<unknown>): Promise<void> =>
  inTransaction(COPY, "readwrite", async (copy) => void (await work(copy))).catch(() => {});

/** A tab that slept through a sign-out may run its timers before it hears of that. */
const whileSignedIn = (work: (copy: Writing) => Promise<unknown>): Promise<void> =>
  write(async (copy) => signInState() === "signed-in" && work(copy));

async function keepBodiesOf(copy: Writing, id: string, messages: readonly Message[]): Promise<void> {
  const sources = new Set(messages.flatMap((one) => [versionOf(one), ...attachmentsOf(one).map((file) => file.id)]));
  const bodies = copy.objectStore("bodies");
  // An array sorts after any text, so the range holds all of that conversation's.
  const keys = await bodies.getAllKeys(IDBKeyRange.bound([id], [id, []]));
  await Promise.all(keys.map((key) => sources.has(key[1]) || bodies.delete(key)));
}

const removeFrom = (copy: Writing, id: string): Promise<unknown> =>
  Promise.all([copy.objectStore("conversations").delete(id), keepBodiesOf(copy, id, [])]);

export const copyStore = {
  load: (id: string): Promise<SavedConversation | undefined> =>
    read((copy) => copy.objectStore("conversations").get(id)),

  /** Only the bodies of the `loaded` messages stay, since any other message may have been deleted or rewritten. */
  save: (saved: SavedConversation, loaded: readonly Message[]): Promise<void> =>
    whileSignedIn(async (copy) => {
      const conversations = copy.objectStore("conversations");
      await conversations.put(saved, saved.copy.conversation.id);
      await keepBodiesOf(copy, saved.copy.conversation.id, loaded);
      const ids = await conversations.index("byAge").getAllKeys();
      for (const id of ids.slice(0, -MAX_CONVERSATIONS)) await removeFrom(copy, id);
    }),

  remove: (id: string): Promise<void> => write((copy) => removeFrom(copy, id)),

  loadBody: async (key: BodyKey): Promise<ArrayBuffer | undefined> =>
    (await read((copy) => copy.objectStore("bodies").get(key)))?.bytes,

  saveBody: (key: BodyKey, bytes: ArrayBuffer): Promise<void> =>
    whileSignedIn(async (copy) => {
      if (bytes.byteLength > MAX_BODY_BYTES) return;
      const bodies = copy.objectStore("bodies");
      await bodies.put({ bytes, savedAt: Date.now() }, key);
      for (const old of (await bodies.index("byAge").getAllKeys()).slice(0, -MAX_BODIES)) await bodies.delete(old);
    }),

  /** A visit can end before its conversation is saved, and then nothing would watch over its bodies. */
  removeStrayBodies: (): Promise<void> =>
    write(async (copy) => {
      const bodies = copy.objectStore("bodies");
      const [keys, ids] = await Promise.all([bodies.getAllKeys(), copy.objectStore("conversations").getAllKeys()]);
      await Promise.all(keys.map((key) => ids.includes(key[0]) || bodies.delete(key)));
    }),

  /** Each saved conversation's head, by its id. This reads only the index. */
  async heads(): Promise<Map<string, number>> {
    const heads = new Map<string, number>();
    await read(async (copy) => {
      const index = copy.objectStore("conversations").index("byAge");
      for (let cursor = await index.openKeyCursor(); cursor; cursor = await cursor.continue()) {
        heads.set(cursor.primaryKey, cursor.key[1]);
      }
    });
    return heads;
  },

  loadReads: async (): Promise<SavedRead[]> => (await read((copy) => copy.objectStore("reads").get("all"))) ?? [],

  /** Each read replaces all that were saved earlier for its route. */
  saveReads: (reads: SavedRead[]): Promise<void> =>
    whileSignedIn(async (copy) => {
      const store = copy.objectStore("reads");
      const old = (await store.get("all")) ?? [];
      await store.put([...old.filter(({ route }) => reads.every((read) => read.route !== route)), ...reads], "all");
    }),

  clear: (): Promise<void> =>
    write((copy) => Promise.all(Array.from(copy.objectStoreNames, (name) => copy.objectStore(name).clear()))),
};
