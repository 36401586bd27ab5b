import { useConversation } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { Chat } from "../chat/chat.tsx";
import { messageKey } from "../chat/rows.ts";
import { StatusDot } from "../chat/status.tsx";
import type { Destination } from "../chat/transcript.tsx";
import { titleOf } from "../lib/words.ts";
import { DockedPanel, PanelSheet } from "../panels/panel-layouts.tsx";
import { PanelPicker } from "../panels/panel-picker.tsx";
import { usePanels } from "../panels/use-panels.ts";
import { ConversationMenu } from "../shell/conversation-menu.tsx";
import { Header } from "../shell/shell.tsx";

export function ConversationScreen({ id }: { id: string }): ReactNode {
  const view = useConversation(id);
  const { snapshot, phase, sync } = view;
  const panels = usePanels();
  const [destination, setDestination] = useState<Destination>({ rowKey: null });

  /** Scrolls to a message however old, or with null to the end. */
  const goTo = async (messageId: string | null): Promise<boolean> => {
    if (!(await sync.reveal(messageId))) return false;
    setDestination({ rowKey: messageId && messageKey(messageId) });
    panels.showChat();
    return true;
  };

  return (
    <div className="relative flex min-h-0 flex-1 overflow-x-auto">
      <div inert={panels.covering !== undefined} className="flex min-w-0 flex-1 flex-col lg:min-w-90">
        <Header title={snapshot ? titleOf(snapshot.conversation) : "Conversation"}>
          <StatusDot phase={phase} />
          {snapshot && phase !== "removed" && (
            <>
              <PanelPicker panels={panels} />
              <ConversationMenu conversation={snapshot.conversation} label="Conversation options" />
            </>
          )}
        </Header>
        <Chat id={id} view={view} destination={destination} onJumpToLatest={() => goTo(null)} />
      </div>
      {panels.open.map((plugin) => {
        const panel = { plugin, conversationId: id, openMessage: goTo };
        return panels.docked ? (
          <DockedPanel key={plugin.id} {...panel} onClose={() => panels.toggle(plugin)} />
        ) : (
          <PanelSheet key={plugin.id} {...panel} shown={plugin === panels.covering} onBack={panels.showChat} />
        );
      })}
    </div>
  );
}
