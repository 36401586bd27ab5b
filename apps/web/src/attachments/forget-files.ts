import { indexedDbStorage } from "@rejoin/client";
import type { Attachment } from "@rejoin/protocol";
import { ATTACHED_SUFFIX, listedAt } from "./draft-attachments.ts";
import { listStoredBefore, removeFile } from "./file-store.ts";

/** A file is stored a moment before its draft names it, perhaps by another tab. */
const GRACE_MS = 10 * 60_000;

const inDrafts = (): Attachment[] =>
  Object.keys(localStorage)
    .filter((key) => key.endsWith(ATTACHED_SUFFIX))
    .flatMap(listedAt);

/** Frees the bytes that no draft and no unsent prompt names. */
export async function forgetUnnamedFiles(): Promise<void> {
  const old = await listStoredBefore(Date.now() - GRACE_MS);
  if (old.length === 0) return;
  // Drafts are read before and after, so that one which moves to or from the outbox meanwhile is seen in either.
  const before = inDrafts();
  const unsent = (await indexedDbStorage().load()).flatMap(({ attachments = [] }) => attachments);
  const named = new Set([...before, ...unsent, ...inDrafts()].map(({ id }) => id));
  for (const id of old) if (!named.has(id)) await removeFile(id);
}
