import type { Access, Store } from "@rejoin/store";

/**
 * For a sender that cannot tell whether its prompt arrived. If it did, this gives a position from which it can be read.
 * If not, its id is used up by a tombstone, so that a request which is still on its way is refused.
 */
export function retractPrompt(store: Store, access: Access, id: string): Promise<number | null> {
  return store.mutate({
    ...access,
    // Or an unsent prompt could not be edited until its conversation was restored.
    evenInTrash: true,
    needs: { messageSizes: [id] },
    apply(changeset) {
      const sent = changeset.message(id);
      if (sent) return sent.promptIndex === null ? null : sent.seq;
      changeset.putMessage({ id, role: "system", kind: "marker" }, "driver");
      changeset.deleteMessage(id, "driver");
      return null;
    },
  });
}
