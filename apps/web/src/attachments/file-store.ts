// The bytes of the attachments that drafts and unsent prompts name. Every tab shares them, and a sign-out empties them.
import { type BrowserDatabase, inTransaction } from "@rejoin/client";
import type { Attachment } from "@rejoin/protocol";

const STORE = "files";
const FILES: BrowserDatabase<unknown> = {
  name: "rejoin-attachments",
  version: 1,
  durability: "strict",
  upgrade: (created) => created.createObjectStore(STORE).createIndex("storedAt", "storedAt"),
};

export async function storeFile(id: string, file: Blob): Promise<void> {
  // Not the blob, which Safari refuses in a private window, and which may only point at a file that can change.
  const record = { bytes: await file.arrayBuffer(), storedAt: Date.now() };
  await inTransaction(FILES, "readwrite", (files) => files.objectStore(STORE).put(record, id));
}

export async function readFile({ id, mediaType }: Pick<Attachment, "id" | "mediaType">): Promise<Blob | undefined> {
  const record = await inTransaction(FILES, "readonly", (files) => files.objectStore(STORE).get(id));
  return record && new Blob([record.bytes], { type: mediaType });
}

export async function listStoredBefore(time: number): Promise<string[]> {
  const ids = await inTransaction(FILES, "readonly", (files) =>
    files.objectStore(STORE).index("storedAt").getAllKeys(IDBKeyRange.upperBound(time)),
  );
  return ids.map(String);
}

export const removeFile = (id: string): Promise<void> =>
  inTransaction(FILES, "readwrite", (files) => files.objectStore(STORE).delete(id));
