import { type ReactNode, useEffect, useRef } from "react";

/** Words are taken away once spoken, so that someone who reads through the page does not meet them twice. */
const SPOKEN_MS = 5000;

/** Each new object is spoken, even if its words are those of the last. */
export interface Utterance {
  words: string;
}

/** Has a screen reader say something, unless something newer comes within `afterMs`. */
export function LiveRegion({ utterance, afterMs }: { utterance: Utterance | null; afterMs: number }): ReactNode {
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
