import type { Receipt, SyncStatus } from "@rejoin/client";
import { clsx } from "clsx";
import { Check } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { counted, formatTime } from "../lib/words.ts";

const RECEIPT_MS = 6000;

const LOOKS: Record<SyncStatus["phase"], { label: string; dot: string }> = {
  live: { label: "Live", dot: "bg-accent" },
  "catching-up": { label: "Catching up", dot: "bg-warn motion-safe:animate-pulse" },
  offline: { label: "Offline", dot: "border-[1.5px] border-warn" },
  failed: { label: "Failed", dot: "bg-danger" },
  removed: { label: "Removed", dot: "bg-muted" },
};

/** Not spoken as it changes, and nor is the receipt, since a poor link would chatter. See `OutageAnnouncer`. */
export function StatusDot({ phase }: { phase: SyncStatus["phase"] }): ReactNode {
  const { label, dot } = LOOKS[phase];
  return (
    <p
      role="status"
      aria-label="Connection"
      aria-live="off"
      className="flex shrink-0 items-center gap-2 px-2 text-muted text-xs"
    >
      <span className={clsx("size-2 rounded-full", dot)} />
      {label}
    </p>
  );
}

export function SavedCopyNote({ savedAt }: { savedAt: Date }): ReactNode {
  return (
    <p className="shrink-0 border-b bg-panel px-4 py-1.5 text-balance text-center text-muted text-xs short:hidden">
      Saved on this device {formatTime(savedAt.toISOString())}. It may be out of date.
    </p>
  );
}

/** Says for a few seconds what a recovery caught up. It stands below the transcript, so that it covers nothing. */
export function ReceiptNote({ receipt }: { receipt: Receipt | null }): ReactNode {
  const [faded, setFaded] = useState<Receipt | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setFaded(receipt), RECEIPT_MS);
    return () => clearTimeout(timer);
  }, [receipt]);
  return (
    <div role="status" aria-label="Receipt" aria-live="off" className="short:hidden">
      {receipt && receipt !== faded && (
        <p className="flex items-center justify-center gap-1.5 px-4 py-1.5 text-muted text-xs">
          <Check className="size-4 shrink-0 text-accent" />
          {describe(receipt)}
        </p>
      )}
    </div>
  );
}

function describe({ added, changed, removed, turnsEnded, partial }: Receipt): string {
  const parts = [
    added && counted(added, "new message"),
    changed && (added ? `${changed} updated` : `${counted(changed, "message")} updated`),
    removed && (added || changed ? `${removed} removed` : `${counted(removed, "message")} removed`),
    turnsEnded && `${counted(turnsEnded, "turn")} ended`,
  ].filter(Boolean);
  if (partial) return "Back in sync. There may be more than this page shows.";
  return parts.length ? `Caught up: ${parts.join(", ")}.` : "Back in sync. You missed nothing.";
}
