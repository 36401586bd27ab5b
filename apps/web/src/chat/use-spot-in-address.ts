import type { ConversationView } from "@rejoin/react";
import { useEffect, useEffectEvent, useState } from "react";
import { onMessageInAddress, type Spot } from "../lib/navigation.tsx";

/** Goes to the message that the address names. A page that has just been woken may have to catch up first. */
export function useSpotInAddress(
  id: string,
  { snapshot, phase, sync }: ConversationView,
  goTo: (messageId: string, text?: string) => Promise<boolean>,
): void {
  const [wanted, setWanted] = useState<Spot | null>(null);
  useEffect(() => onMessageInAddress(id, setWanted), [id]);

  const seek = useEffectEvent(async (spot: Spot): Promise<void> => {
    const isSettled = (await goTo(spot.messageId, spot.text)) || sync.status.phase === "live";
    if (isSettled) setWanted((latest) => (latest === spot ? null : latest));
  });
  const shown = snapshot && (phase === "live" ? "current" : "stale");
  useEffect(() => void (wanted && shown && seek(wanted)), [wanted, shown]);
}
