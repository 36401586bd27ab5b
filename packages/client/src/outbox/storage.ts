import type { WireError } from "@rejoin/protocol";
import { type IDBPObjectStore, openDB } from "idb";

export interface Prompt {
  /** The id of its message too, which makes sending it again harmless. */
  id: string;
  conversationId: string;
  text: string;
  /** Set when the conversation is new, and has to be created with this agent first. */
  startWith?: string;
  /** The new conversation's folder, for a coding agent. */
  workspace?: string;
  /** Kept, so that a prompt which was shown as not sent does not go by itself at the next visit. */
  rejection?: WireError;
}

export interface OutboxStorage {
  /** In the order in which they were added. */
  load(): Promise<Prompt[]>;
  /** Adds it, or replaces the one with its id. */
  put(prompt: Prompt): Promise<void>;
  remove(id: string): Promise<void>;
}

const STORE = "prompts";
type Store = IDBPObjectStore<unknown, [typeof STORE], typeof STORE, "readwrite">;

export function indexedDbStorage(name = "rejoin-outbox"): OutboxStorage {
  // Opened for each use, since browsers close a connection that is kept, as when a phone puts the page away.
  const withStore = async <Result>(work: (store: Store) => Promise<Result>): Promise<Result> => {
    const db = await openDB(name, 1, {
      // The key is a counter, which keeps prompts in order across tabs whatever the clock does.
      upgrade: (created) => created.createObjectStore(STORE, { autoIncrement: true }).createIndex("id", "id"),
    });
    const { store, done } = db.transaction(STORE, "readwrite", { durability: "strict" });
    const [result] = await Promise.all([work(store), done]).finally(() => db.close());
    return result;
  };
  return {
    load: () => withStore((store) => store.getAll()),
    put: (prompt) =>
      withStore(async (store) => void (await store.put(prompt, await store.index("id").getKey(prompt.id)))),
    remove: (id) => withStore(async (store) => (await store.index("id").openCursor(id))?.delete()),
  };
}

export function memoryStorage(): OutboxStorage {
  const prompts = new Map<string, Prompt>();
  return {
    load: async () => [...prompts.values()],
    put: async (prompt) => void prompts.set(prompt.id, prompt),
    remove: async (id) => void prompts.delete(id),
  };
}
