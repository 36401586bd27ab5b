import { type ConversationView, useRejoin } from "@rejoin/react";
import { useEffect, useEffectEvent, useState } from "react";
import { onMessageInAddress, type Spot } from "../lib/navigation.tsx";

/** Goes to the message that the address names. A page that has just been woken may have to catch up first. */
export function useSpotInAddress(
  id: string,
  { snapshot, phase, sync }: ConversationView,
  goTo: (messageId: string, text?: string) => Promise<boolean>,
): void {
  const { api } = useRejoin();
  const [wanted, setWanted] = useState<Spot | null>(null);
  useEffect(() => onMessageInAddress(id, setWanted), [id]);

  /** An imported message can have moved to a row with another id, which the server finds by the old one. */
  const goToSuccessor = async ({ messageId, text }: Spot): Promise<boolean> => {
    const page = await api.call("readMessages", { conversationId: id, around: messageId, limit: 1 }).catch(() => null);
    const successor = page?.messages[0]?.id;
    return successor !== undefined && successor !== messageId && goTo(successor, text);
  };
  const seek = useEffectEvent(async (spot: Spot): Promise<void> => {
    const isSettled =
      (await goTo(spot.messageId, spot.text)) || (await goToSuccessor(spot)) || sync.status.phase === "live";
    if (isSettled) setWanted((latest) => (latest === spot ? null : latest));
  });
  const shown = snapshot && (phase === "live" ? "current" : "stale");
  useEffect(() => void (wanted && shown && seek(wanted)), [wanted, shown]);
}
