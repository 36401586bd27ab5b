import type { ConversationView } from "@rejoin/react";
import { useHasWaited } from "../lib/use-has-waited.ts";
import { savedTimes } from "./device-copy.ts";

/** Most copies have been confirmed within this time, even on a slow link. */
const PATIENCE_MS = 2500;

/** When the copy that is shown was saved, if the server is failing or slow to confirm it. */
export function useUnconfirmedCopy(id: string, { sync, phase }: ConversationView): Date | undefined {
  const isLate = useHasWaited(PATIENCE_MS);
  return sync.isShowingCopy && (isLate || phase !== "catching-up") ? savedTimes.get(id) : undefined;
}
