import { type Pane, type PaneSlot, RejoinError } from "@rejoin/protocol";
import { type ConversationView, useAction, useOnReconnect, useRead } from "@rejoin/react";
import { useEffect, useEffectEvent } from "react";
import { useSession } from "../lib/session.ts";
import { useMedia } from "../lib/use-media.ts";
import { useStoredText } from "../lib/use-stored-text.ts";
import { useTerminalSheet } from "./use-terminal-sheet.ts";

type Layout = "closed" | "docked" | "full";

export interface Terminals {
  conversationId: string;
  panes: Pane[];
  /** A narrow screen has room for the chat or for one pane. */
  isNarrow: boolean;
  layout: Layout;
  error: Error | null;
  /** Asks again for what could not be listed or opened. Null if that would not help. */
  retry: (() => void) | null;
  setLayout(layout: Layout): void;
  open(pane: PaneSlot): void;
}

/** Null unless this person can have terminals in this conversation. */
export function useTerminals(conversationId: string, { snapshot, phase }: ConversationView): Terminals | null {
  const conversation = snapshot?.conversation;
  const isOwner = useSession()?.isOwner;
  const mayHave =
    isOwner !== false && phase !== "removed" && (!conversation || (conversation.workspace && !conversation.trashedAt));
  const list = useRead("listPanes", mayHave && isOwner && conversation ? { conversationId } : null);
  const opening = useAction("openPane");
  const isNarrow = !useMedia("(min-width: 48rem)");
  const [stored, setLayout] = useStoredText(`rejoin.terminal.${conversationId}`);
  const { error, variables } = opening;
  const retry = error instanceof RejoinError && error.retryable && variables ? () => opening.mutate(variables) : null;
  // Unlike most actions it is safe to do late, since it opens an idle shell where the page still says that one is coming.
  useOnReconnect(() => void (stored !== "closed" && retry?.()));

  // A terminal that was left open takes its room before its panes are listed. Otherwise it would come late, over the composer.
  const isLeftOpen = stored !== "" && stored !== "closed";
  const isEmpty = list.data?.panes.length === 0 && !error;
  const forget = useEffectEvent(() => void (isLeftOpen && !opening.isPending && setLayout("")));
  useEffect(() => void (isEmpty && forget()), [isEmpty]);
  useTerminalSheet(Boolean(mayHave) && isNarrow && isLeftOpen && !isEmpty, () => setLayout("closed"));
  if (!mayHave || !(list.data || isLeftOpen)) return null;

  // A conversation that was made by "rejoin run" has nothing else to show.
  const isAllThereIs = !conversation?.agent && conversation?.messageCount === 0;
  const wanted = (stored || (isAllThereIs ? "full" : "closed")) as Layout;
  return {
    conversationId,
    panes: list.data?.panes ?? [],
    isNarrow,
    layout: isEmpty ? "closed" : isNarrow && wanted === "docked" ? "full" : wanted,
    error: list.data ? error : list.error,
    retry: list.data ? retry : () => void list.refetch(),
    setLayout,
    open: (pane) => opening.mutate({ conversationId, pane }),
  };
}
