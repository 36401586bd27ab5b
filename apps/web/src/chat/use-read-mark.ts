import type { Snapshot } from "@rejoin/client";
import type { RouteReply } from "@rejoin/protocol";
import { type ConversationView, useRejoin } from "@rejoin/react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { usePresence } from "./presence.ts";
import { ReadMarks } from "./read-marks.ts";

/** A token is not worth a request: the end of its answer will be. */
function seenUpTo({ conversation, messages, turns }: Snapshot): number {
  const settled = messages.rows.filter(({ status, kind }) => status !== "streaming" || kind === "permission");
  return [...settled, ...turns.rows].reduce((furthest, { seq }) => Math.max(furthest, seq), conversation.head);
}

export interface LeftOff {
  /** The first message that the reader had not seen when they came back. */
  messageId: string;
  /** How far they had read. */
  seq: number;
}

/** Tells the server how far its reader has got. Gives where they had left off when they last came back. */
export function useReadMark(id: string, { snapshot, phase }: ConversationView, isAtEnd: boolean): LeftOff | null {
  const client = useRejoin();
  const { api } = client;
  const presence = usePresence();
  const isVisible = presence !== "hidden";
  const isLooking = presence === "present" && phase === "live";
  const lastId = snapshot?.messages.rows.at(-1)?.id;
  // The last message as it was being watched, if the page has stayed in sight since.
  const watchedId = useRef<string>(undefined);
  const [leftOff, setLeftOff] = useState<LeftOff | null>(null);
  // False until the old mark has been read, which a new one must not overtake.
  const [mayMark, setMayMark] = useState(false);
  const onMark = useEffectEvent(({ seq, firstUnreadId }: RouteReply<"getReadMark">): void => {
    // Nobody has left off in a conversation that they never opened, or in an answer that they are still watching.
    const isWatching = firstUnreadId === watchedId.current && firstUnreadId === lastId;
    if (seq > 0 && firstUnreadId && !isWatching) setLeftOff({ messageId: firstUnreadId, seq });
  });
  useEffect(() => {
    if (!isLooking) return undefined;
    const left = new AbortController();
    api
      .call("getReadMark", { conversationId: id }, { signal: left.signal })
      .then((mark) => onMark(mark))
      .catch(() => {})
      .finally(() => left.signal.aborted || setMayMark(true));
    return () => {
      left.abort();
      setMayMark(false);
    };
  }, [api, id, isLooking]);

  const seen = snapshot && isLooking && isAtEnd && mayMark ? seenUpTo(snapshot) : null;
  useEffect(() => {
    if (!isVisible) watchedId.current = undefined;
    else if (seen !== null) watchedId.current = lastId;
  }, [isVisible, seen, lastId]);

  useEffect(() => void (seen !== null && ReadMarks.of(client).mark(id, seen)), [client, id, seen]);
  return leftOff;
}
