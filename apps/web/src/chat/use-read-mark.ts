import type { Snapshot } from "@rejoin/client";
import { type ConversationView, useRejoin } from "@rejoin/react";
import { useEffect, useRef, useState, useSyncExternalStore } from "react";
import { dismissNotifications } from "../push/browser-push.ts";

/** Well within the time for which the server holds a notification back. */
const MARK_DELAY_MS = 500;

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** A token is not worth a request: the end of its answer will be. */
function seenUpTo({ conversation, messages, turns }: Snapshot): number {
  const settled = messages.rows.filter(({ status, kind }) => status !== "streaming" || kind === "permission");
  return [...settled, ...turns.rows].reduce((furthest, { seq }) => Math.max(furthest, seq), conversation.head);
}

/** Tells the server how far its reader has got. Gives the message at which they had left off when they last came back. */
export function useReadMark(id: string, { snapshot, phase }: ConversationView, isAtEnd: boolean): string | null {
  const { api } = useRejoin();
  const isLooking = useSyncExternalStore(onVisibilityChange, () => !document.hidden) && phase === "live";
  const [leftOffId, setLeftOffId] = useState<string | null>(null);
  // False until the old mark has been read, which a new one must not overtake.
  const [mayMark, setMayMark] = useState(false);
  useEffect(() => {
    if (!isLooking) return undefined;
    const left = new AbortController();
    api
      .call("getReadMark", { conversationId: id }, { signal: left.signal })
      // Nobody has left off in a conversation that they never opened.
      .then(({ seq, firstUnreadId }) => seq > 0 && firstUnreadId && setLeftOffId(firstUnreadId))
      .catch(() => {})
      .finally(() => left.signal.aborted || setMayMark(true));
    return () => {
      left.abort();
      setMayMark(false);
    };
  }, [api, id, isLooking]);

  const seen = snapshot && isLooking && isAtEnd && mayMark ? seenUpTo(snapshot) : null;
  const due = useRef<{ seq: number } | null>(null);
  useEffect(() => {
    if (seen === null) return;
    if (due.current) {
      due.current.seq = seen;
      return;
    }
    const mark = { conversationId: id, seq: seen };
    due.current = mark;
    // Not cancelled on leaving: what was seen stays seen. A mark that is lost only leaves a dot in the list.
    setTimeout(() => {
      due.current = null;
      void Promise.allSettled([api.call("markRead", mark), dismissNotifications(id)]);
    }, MARK_DELAY_MS);
  }, [api, id, seen]);
  return leftOffId;
}
