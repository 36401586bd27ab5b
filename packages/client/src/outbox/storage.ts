import { type Attachment, type Cancel, Listeners, type OptionValues, type WireError } from "@rejoin/protocol";
import type { IDBPObjectStore } from "idb";
import { type BrowserDatabase, inTransaction } from "../browser-database.ts";

export interface Prompt {
  /** The id of its message too, which makes sending it again harmless. */
  id: string;
  conversationId: string;
  text: string;
  /** Their bytes are kept apart, and read through the client's `readAttachment`. */
  attachments?: Attachment[];
  /** The ids of the attachments that the server has, so that another try need not send them again. */
  uploaded?: string[];
  /** Set while the conversation is new, and has to be created with this agent first. */
  startWith?: string;
  /** The new conversation's folder, for a coding agent. */
  workspace?: string;
  /** The host that the new conversation is placed on. By default, the server's own. */
  hostId?: string;
  /** What is chosen for the new conversation's agent. */
  options?: OptionValues;
  /** The turn that was running when it was written. If that is cut short meanwhile, the server holds this one. */
  behind?: string;
  /** It goes into the turn that `behind` names, and does not wait for that turn's end. */
  steer?: boolean;
  /** Kept, so that a prompt which was shown as not sent does not go by itself at the next visit. */
  rejection?: WireError;
  /** How many requests have carried it and got no answer. Release 2f950bb did not count them. */
  unanswered?: number;
  /** Its text is back in the composer. It is never sent, and only keeps a place in the queue for the new version. */
  isEditing?: boolean;
}

/** Gives what is to stand in a prompt's place: itself, another, or null for nothing. */
export type Revision = (prompt: Prompt, all: readonly Prompt[]) => Prompt | null;

/** The one record of what is unsent, which every tab shares. */
export interface OutboxStorage {
  /** In the order in which they were added. */
  load(): Promise<Prompt[]>;
  /** Adds it, or replaces the one with its id. */
  put(prompt: Prompt): Promise<void>;
  /** Revises every prompt in order, in one step that no other tab can come between. */
  revise(revision: Revision): Promise<void>;
  /** Calls back after a change, whichever tab made it. */
  watch(onChange: () => void): Cancel;
}

const STORE = "prompts";
type Store = IDBPObjectStore<unknown, string[], typeof STORE, "readwrite">;

export function indexedDbStorage(name = "rejoin-outbox"): OutboxStorage {
  const database: BrowserDatabase<unknown> = {
    name,
    version: 1,
    durability: "strict",
    // The key is a counter, which keeps prompts in order across tabs whatever the clock does.
    upgrade: (created) => created.createObjectStore(STORE, { autoIncrement: true }).createIndex("id", "id"),
  };
  const withStore = <Result>(work: (store: Store) => Promise<Result>): Promise<Result> =>
    inTransaction(database, "readwrite", (transaction) => work(transaction.objectStore(STORE)));
  const change = async (work: (store: Store) => Promise<unknown>): Promise<void> => {
    await withStore(work);
    const tabs = new BroadcastChannel(name);
    tabs.postMessage(null);
    tabs.close();
  };
  const revise = (revision: Revision): Promise<void> =>
    change(async (store) => {
      const [prompts, keys] = await Promise.all([store.getAll(), store.getAllKeys()]);
      for (const [index, key] of keys.entries()) {
        const revised = revision(prompts[index], prompts);
        if (revised !== prompts[index]) await (revised ? store.put(revised, key) : store.delete(key));
      }
    });
  return {
    load: () => withStore((store) => store.getAll()),
    put: (prompt) => change(async (store) => store.put(prompt, await store.index("id").getKey(prompt.id))),
    revise,
    watch(onChange) {
      const tabs = new BroadcastChannel(name);
      tabs.onmessage = onChange;
      return () => tabs.close();
    },
  };
}

export function memoryStorage(): OutboxStorage {
  const changed = new Listeners();
  let prompts: Prompt[] = [];
  const set = async (next: Prompt[]): Promise<void> => {
    prompts = next;
    changed.emit();
  };
  return {
    load: async () => prompts,
    put: (prompt) => set([...new Map([...prompts, prompt].map((one) => [one.id, one])).values()]),
    revise: (revision) => set(prompts.flatMap((prompt) => revision(prompt, prompts) ?? [])),
    watch: changed.add,
  };
}
