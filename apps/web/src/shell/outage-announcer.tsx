import { useConnectionStatus } from "@rejoin/react";
import { type ReactNode, useEffect, useState } from "react";
import { LiveRegion, type Utterance } from "../ui/live-region.tsx";

/** A link that is back sooner than this was not worth a word. */
const OUTAGE_MS = 3000;

/** Tells of an outage and of its end, each once it has lasted. */
export function OutageAnnouncer(): ReactNode {
  const status = useConnectionStatus();
  const [outage, setOutage] = useState<(Utterance & { isOver: boolean }) | null>(null);
  const isOut = outage?.isOver === false;
  const hasChanged = status === (isOut ? "online" : "offline");
  useEffect(() => {
    if (!hasChanged) return undefined;
    const words = isOut ? "Back online." : "Offline. What you send is kept until Rejoin is back.";
    const timer = setTimeout(() => setOutage({ words, isOver: isOut }), OUTAGE_MS);
    return () => clearTimeout(timer);
  }, [hasChanged, isOut]);
  return <LiveRegion utterance={outage} afterMs={0} />;
}
