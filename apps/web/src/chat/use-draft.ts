import { useLayoutEffect, useRef } from "react";
import { useStoredText } from "../lib/use-stored-text.ts";

export interface Draft {
  text: string;
  set(text: string): void;
  /** Puts back a prompt that was not sent after all, ahead of anything typed since. */
  restore(text: string): void;
}

/** The start screen's draft has no conversation yet. */
const keyOf = (conversationId: string | null): string => `rejoin.draft.${conversationId ?? ""}`;

export function useDraft(conversationId: string | null): Draft {
  const [text, set] = useStoredText(keyOf(conversationId));
  // `restore` is called after a wait, when `text` may be out of date.
  const latest = useRef(text);
  useLayoutEffect(() => {
    latest.current = text;
  });
  return { text, set, restore: (restored) => set([restored, latest.current].filter(Boolean).join("\n\n")) };
}

export function forgetDraft(conversationId: string): void {
  localStorage.removeItem(keyOf(conversationId));
}
