// All that a screen reader is told unasked about a conversation and the link to it. The transcript is not a live region.
import { type ConversationView, useConnectionStatus } from "@rejoin/react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { endingSince, type Heard, heardOf, waitingPermission } from "./news.ts";

/** Of endings that come closer together than this, as in an import, only the last is told. */
const BURST_MS = 400;
/** A link that is back sooner than this was not worth a word. */
const OUTAGE_MS = 3000;
/** Words are taken away once spoken, so that someone who reads through the page does not meet them twice. */
const SPOKEN_MS = 5000;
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

/** Each new object is spoken, even if its words are those of the last. */
interface Utterance {
  words: string;
}

function LiveRegion({ utterance, afterMs }: { utterance: Utterance | null; afterMs: number }): ReactNode {
  const region = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!utterance) return undefined;
    const line = Object.assign(document.createElement("p"), { textContent: utterance.words });
    const timer = setTimeout(() => {
      region.current?.append(line);
      setTimeout(() => line.remove(), SPOKEN_MS);
    }, afterMs);
    return () => clearTimeout(timer);
  }, [utterance, afterMs]);
  return <div ref={region} aria-live="polite" className="sr-only" />;
}
