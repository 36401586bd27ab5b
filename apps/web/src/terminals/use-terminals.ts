import { type Conversation, type Pane, type PaneSlot, RejoinError } from "@rejoin/protocol";
import { useAction, useOnReconnect, useRead } from "@rejoin/react";
import { useSession } from "../lib/session.ts";
import { useMedia } from "../lib/use-media.ts";
import { useStoredText } from "../lib/use-stored-text.ts";

type Layout = "closed" | "docked" | "full";

export interface Terminals {
  conversationId: string;
  panes: Pane[];
  /** A narrow screen has room for the chat or for one pane. */
  isNarrow: boolean;
  layout: Layout;
  error: Error | null;
  /** Asks again for the pane that could not be opened. Null if that would not help. */
  retry: (() => void) | null;
  setLayout(layout: Layout): void;
  open(pane: PaneSlot): void;
}

/** Null unless this person can have terminals in this conversation. */
export function useTerminals(conversation: Conversation | undefined): Terminals | null {
  const conversationId = conversation?.id ?? "";
  const mayHave = useSession()?.isOwner && conversation?.workspace;
  const { data } = useRead("listPanes", mayHave ? { conversationId } : null);
  const opening = useAction("openPane");
  const isNarrow = !useMedia("(min-width: 48rem)");
  const [stored, setLayout] = useStoredText(`rejoin.terminal.${conversationId}`);
  const { error, variables } = opening;
  const retry = error instanceof RejoinError && error.retryable && variables ? () => opening.mutate(variables) : null;
  // Unlike most actions it is safe to do late, since it opens an idle shell where the page still says that one is coming.
  useOnReconnect(() => void (stored !== "closed" && retry?.()));
  if (!mayHave || !data) return null;

  // One that was made by "rejoin run" has nothing else to show.
  const isAllThereIs = !conversation.agent && conversation.messageCount === 0;
  const wanted = (stored || (isAllThereIs ? "full" : "closed")) as Layout;
  const isEmpty = data.panes.length === 0 && !error;
  return {
    conversationId,
    panes: data.panes,
    isNarrow,
    layout: isEmpty ? "closed" : isNarrow && wanted === "docked" ? "full" : wanted,
    error,
    retry,
    setLayout,
    open: (pane) => opening.mutate({ conversationId, pane }),
  };
}
