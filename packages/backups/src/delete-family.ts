import { RejoinError } from "@rejoin/protocol";
import type { Access, Store } from "@rejoin/store";

/** Deletes a conversation, and then its subagents' at any depth. */
export async function deleteFamily(store: Store, access: Access): Promise<void> {
  await store.deleteConversation(access);
  for (const { id } of await store.transcripts.listSubagents(access.conversationId)) {
    // A second request may have been quicker.
    await deleteFamily(store, { conversationId: id, userId: null }).catch(
      (error) => RejoinError.from(error).code === "not_found" || Promise.reject(error),
    );
  }
}
