// The bytes of the attachments that drafts and unsent prompts name. Every tab shares them, and a sign-out empties them.
import type { Attachment } from "@rejoin/protocol";
import { type IDBPDatabase, openDB } from "idb";

const STORE = "files";

/** Opened for each use, as the outbox's is. */
async function withDatabase<Result>(work: (db: IDBPDatabase) => Promise<Result>): Promise<Result> {
  const db = await openDB("rejoin-attachments", 1, {
    upgrade: (created) => created.createObjectStore(STORE).createIndex("storedAt", "storedAt"),
  });
  return work(db).finally(() => db.close());
}

export async function storeFile(id: string, file: Blob): Promise<void> {
  // Not the blob, which Safari refuses in a private window, and which may only point at a file that can change.
  const record = { bytes: await file.arrayBuffer(), storedAt: Date.now() };
  await withDatabase((db) => {
    const { store, done } = db.transaction(STORE, "readwrite", { durability: "strict" });
    return Promise.all([store.put(record, id), done]);
  });
}

export async function readFile({ id, mediaType }: Pick<Attachment, "id" | "mediaType">): Promise<Blob | undefined> {
  const record = await withDatabase((db) => db.get(STORE, id));
  return record && new Blob([record.bytes], { type: mediaType });
}

export async function listStoredBefore(time: number): Promise<string[]> {
  return (await withDatabase((db) => db.getAllKeysFromIndex(STORE, "storedAt", IDBKeyRange.upperBound(time)))).map(
    String,
  );
}

export const removeFile = (id: string): Promise<void> => withDatabase((db) => db.delete(STORE, id));
