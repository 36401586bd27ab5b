import { useRejoin } from "@rejoin/react";
import { useSyncExternalStore } from "react";

export const RAN_ELSEWHERE =
  "This turn ran in another folder. To see its diffs or restore its files, open the version that this one was moved from.";

/** A moved version inherits what its turns changed, but not their checkpoints, which belong to the folder that it left. */
export function useRanElsewhere(conversationId: string, turnId: string | null): boolean {
  const client = useRejoin();
  return useSyncExternalStore(client.updated.add, () => {
    const turn = client.conversation(conversationId).snapshot?.turns.rows.find(({ id }) => id === turnId);
    return Boolean(turn?.inherited && turn.changes && !turn.changes.checkpointId && !turn.changes.missing);
  });
}
