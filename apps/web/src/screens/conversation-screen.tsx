import { useConversation } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { Chat } from "../chat/chat.tsx";
import { messageKey } from "../chat/rows.ts";
import { StatusDot } from "../chat/status.tsx";
import type { Destination } from "../chat/transcript.tsx";
import { titleOf } from "../lib/words.ts";
import { ConversationMenu } from "../shell/conversation-menu.tsx";
import { Header } from "../shell/shell.tsx";

export function ConversationScreen({ id }: { id: string }): ReactNode {
  const view = useConversation(id);
  const { snapshot, phase, sync } = view;
  const [destination, setDestination] = useState<Destination>({ rowKey: null });

  /** Scrolls to a message however old, or with null to the end. */
  const goTo = async (messageId: string | null): Promise<boolean> => {
    const found = await sync.reveal(messageId);
    if (found) setDestination({ rowKey: messageId && messageKey(messageId) });
    return found;
  };

  return (
    <>
      <Header title={snapshot ? titleOf(snapshot.conversation) : "Conversation"}>
        <StatusDot phase={phase} />
        {snapshot && phase !== "removed" && (
          <ConversationMenu conversation={snapshot.conversation} label="Conversation options" />
        )}
      </Header>
      <Chat id={id} view={view} destination={destination} onJumpToLatest={() => goTo(null)} />
    </>
  );
}
