import { useRejoin } from "@rejoin/react";
import { X } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Draft } from "../chat/draft.ts";
import { conversationPath, redirect, usePath } from "../lib/navigation.tsx";
import { useSession } from "../lib/session.ts";
import { IconButton } from "../ui/button.tsx";

const RECEIPT_MS = 10_000;

/** Acts once, if the app was opened at its start page. Choosing New chat later is never overruled. */
export function AutoResume(): ReactNode {
  const { api, outbox } = useRejoin();
  const isOwner = useSession()?.isOwner;
  // Left by `rejoin serve`, so that the page decides as its flags did.
  const [asked] = useState(() =>
    location.pathname === "/" ? Object.fromEntries(new URLSearchParams(location.search)) : null,
  );
  const [receipt, setReceipt] = useState<{ words: string; path: string } | null>(null);
  const path = usePath();
  if (receipt && receipt.path !== path) setReceipt(null);

  useEffect(() => {
    if (!asked || !isOwner) return undefined;
    const unmounted = new AbortController();
    const follow = async (): Promise<void> => {
      const {
        decision,
        conversationId,
        receipt: words,
      } = await api.call("decideResume", asked, { signal: unmounted.signal });
      const hasBegun = !new Draft(null).isEmpty || outbox.entries.some(({ startWith }) => startWith);
      if (location.pathname !== "/" || (hasBegun && decision !== "explicit")) return;
      if (conversationId) redirect(conversationPath(conversationId));
      setReceipt(words ? { words, path: location.pathname } : null);
    };
    // Without an answer it stays on the start page, which is where it was asked to be.
    follow().catch(() => {});
    return () => unmounted.abort();
  }, [api, outbox, asked, isOwner]);

  useEffect(() => {
    if (!receipt) return undefined;
    const timer = setTimeout(() => setReceipt(null), RECEIPT_MS);
    return () => clearTimeout(timer);
  }, [receipt]);

  return (
    <div role="status" aria-label="Auto-resume" className="order-first">
      {receipt && (
        <p className="flex items-center justify-center gap-1 border-b bg-panel py-0.5 pr-1.5 pl-4 text-sm wrap-anywhere">
          {receipt.words}
          <IconButton icon={X} label="Dismiss" onClick={() => setReceipt(null)} />
        </p>
      )}
    </div>
  );
}
