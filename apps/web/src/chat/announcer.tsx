// All that a screen reader is told unasked about a conversation. The transcript is not a live region.

import type { ConversationView } from "@rejoin/react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { LiveRegion, type Utterance } from "../ui/live-region.tsx";
import { endingSince, type Heard, heardOf, waitingPermission } from "./news.ts";

/** Of endings that come closer together than this, as in an import, only the last is told. */
const BURST_MS = 400;
const TITLE_LENGTH = 300;

/** Says once that an answer has ended, and once that a permission waits. */
export function Announcer({ view: { snapshot, phase } }: { view: ConversationView }): ReactNode {
  const [ending, setEnding] = useState<Utterance | null>(null);
  const [request, setRequest] = useState<Utterance | null>(null);
  const heard = useRef<Heard>(undefined);
  const told = useRef(new Set<string>());

  useEffect(() => {
    // Only when live, so that neither a first load nor the steps of a recovery pass for news.
    if (!snapshot || phase !== "live") return;
    const words = heard.current && endingSince(heard.current, snapshot);
    heard.current = heardOf(snapshot, heard.current);
    if (words) setEnding({ words });

    const waiting = waitingPermission(snapshot);
    if (!waiting) setRequest(null);
    else if (!told.current.has(waiting.id)) {
      told.current.add(waiting.id);
      const what = waiting.data?.fields ? "Question" : "Permission needed";
      setRequest({ words: `${what}: ${String(waiting.data?.title).slice(0, TITLE_LENGTH)}` });
    }
  }, [snapshot, phase]);

  return (
    <>
      <LiveRegion utterance={ending} afterMs={BURST_MS} />
      <LiveRegion utterance={request} afterMs={BURST_MS} />
    </>
  );
}
