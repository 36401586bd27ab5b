import { type IDBPDatabase, openDB } from "idb";

export interface Prompt {
  /** The id of its message too, which makes sending it again harmless. */
  id: string;
  conversationId: string;
  text: string;
  /** Set when the conversation is new, and has to be created with this agent first. */
  startWith?: string;
}

export interface OutboxStorage {
  /** In the order in which they were added. */
  load(): Promise<Prompt[]>;
  add(prompt: Prompt): Promise<void>;
  remove(id: string): Promise<void>;
}

const STORE = "prompts";

export function indexedDbStorage(name = "rejoin-outbox"): OutboxStorage {
  let opening: Promise<IDBPDatabase> | undefined;
  const open = (): Promise<IDBPDatabase> => {
    opening ??= openDB(name, 1, {
      // The key is a counter, which keeps prompts in order across tabs whatever the clock does.
      upgrade: (db) => db.createObjectStore(STORE, { autoIncrement: true }).createIndex("id", "id"),
      terminated: () => {
        opening = undefined;
      },
    });
    return opening;
  };
  return {
    load: async () => (await open()).getAll(STORE),
    async add(prompt) {
      const { store, done } = (await open()).transaction(STORE, "readwrite", { durability: "strict" });
      await Promise.all([store.add(prompt), done]);
    },
    async remove(id) {
      const db = await open();
      const key = await db.getKeyFromIndex(STORE, "id", id);
      if (key !== undefined) await db.delete(STORE, key);
    },
  };
}
