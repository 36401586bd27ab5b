import type { ConversationView } from "@rejoin/react";
import { useEffect, useState } from "react";
import { savedTimes } from "./device-copy.ts";

/** Most copies have been confirmed by then, even on a slow link. */
const PATIENCE_MS = 2500;

/** When the copy that is shown was saved, if the server is failing or slow to confirm it. */
export function useUnconfirmedCopy(id: string, { sync, phase }: ConversationView): Date | undefined {
  const [isLate, setLate] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setLate(true), PATIENCE_MS);
    return () => clearTimeout(timer);
  }, []);
  return sync.isShowingCopy && (isLate || phase !== "catching-up") ? savedTimes.get(id) : undefined;
}
