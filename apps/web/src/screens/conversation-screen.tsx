import { useConversation } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { Announcer } from "../chat/announcer.tsx";
import { Chat } from "../chat/chat.tsx";
import { SavedCopyNote, StatusDot } from "../chat/status.tsx";
import type { Destination } from "../chat/transcript.tsx";
import { useSpotInAddress } from "../chat/use-spot-in-address.ts";
import { GoingBack } from "../forks/going-back.tsx";
import { usePreloading } from "../lib/on-demand.ts";
import { useAccess } from "../lib/session.ts";
import { titleOf } from "../lib/words.ts";
import { Whereabouts } from "../machines/whereabouts.tsx";
import { useUnconfirmedCopy } from "../offline/use-unconfirmed-copy.ts";
import { PanelPicker } from "../panels/panel-picker.tsx";
import { usePanels } from "../panels/use-panels.ts";
import { ConversationMenu } from "../shell/conversation-menu.tsx";
import { Header } from "../shell/header.tsx";
import { extras } from "../shell/load-extras.ts";
import { useRecentConversations } from "../shell/use-recent-conversations.ts";
import { TerminalToggle } from "../terminals/terminal-toggle.tsx";
import { useTerminals } from "../terminals/use-terminals.ts";
import { Subagents } from "../transcripts/subagent-links.tsx";
import { useTranscript } from "../transcripts/use-transcript.ts";
import { Deferred } from "../ui/deferred.tsx";
import { startScreen } from "./load-start-screen.ts";

export function ConversationScreen({ id }: { id: string }): ReactNode {
  const view = useConversation(id);
  const { snapshot, phase, sync } = view;
  const panels = usePanels();
  const terminals = useTerminals(id, view);
  const transcript = useTranscript(snapshot?.conversation);
  const [destination, setDestination] = useState<Destination>({ messageId: null });
  const listed = useRecentConversations()?.find((one) => one.id === id);
  const named = snapshot?.conversation ?? listed;
  const savedAt = useUnconfirmedCopy(id, view);
  const mayGoBack = useAccess(named) === "own" && phase !== "removed" && Boolean(named?.agent ?? named?.source);
  usePreloading(startScreen, phase === "live");
  usePreloading(extras, phase === "live");

  /** Scrolls to a message however old, or with null to the end. */
  const goTo = async (messageId: string | null, text?: string): Promise<boolean> => {
    if (!(await sync.reveal(messageId))) return false;
    setDestination({ messageId, text });
    panels.showChat();
    if (terminals?.layout === "full") terminals.setLayout(terminals.isNarrow ? "closed" : "docked");
    return true;
  };
  useSpotInAddress(id, view, goTo);

  const inSight = panels.docked ? panels.open[0] : panels.covering;
  const isCovered = panels.covering !== undefined || terminals?.layout === "full";
  const state = (
    <>
      <Whereabouts conversation={named} as="PlaceLabel" />
      {(named?.trashedAt || named?.archived) && (
        <span className="shrink-0 rounded-full border px-2 text-muted text-xs sm:py-0.5">
          {named.trashedAt ? "In the trash" : "Archived"}
        </span>
      )}
      <StatusDot phase={phase} />
    </>
  );

  return (
    <div className="relative flex min-h-0 flex-1 overflow-x-auto">
      <div inert={panels.covering !== undefined} className="flex min-w-0 flex-1 flex-col lg:min-w-90">
        <Header title={named ? titleOf(named) : "Conversation"} state={state}>
          {snapshot && phase !== "removed" && (
            <>
              {terminals && <TerminalToggle terminals={terminals} />}
              <PanelPicker panels={panels} />
              <ConversationMenu conversation={snapshot.conversation} label="Conversation options" />
            </>
          )}
        </Header>
        {named?.familyId && (
          <Deferred name="The versions" code={extras}>
            {({ VersionBar }) => <VersionBar conversation={named} familyId={named.familyId ?? ""} />}
          </Deferred>
        )}
        {savedAt && <SavedCopyNote savedAt={savedAt} />}
        <div className="relative flex min-h-0 flex-1 flex-col">
          {/* Covered and not removed, so that the reader's place is kept. */}
          <div inert={terminals?.layout === "full"} className="flex min-h-0 flex-1 flex-col">
            <Subagents value={transcript?.subagents}>
              <GoingBack conversation={mayGoBack ? named : undefined}>
                <Chat id={id} view={view} isCovered={isCovered} destination={destination} goTo={goTo} />
              </GoingBack>
            </Subagents>
          </div>
          {terminals && terminals.layout !== "closed" && (
            <Deferred name="The terminal" code={extras}>
              {({ TerminalDock }) => <TerminalDock terminals={terminals} conversation={named} />}
            </Deferred>
          )}
        </div>
      </div>
      <Announcer view={view} />
      {panels.open.length > 0 && (inSight || extras.state.status === "loaded") && (
        <Deferred
          name="The panel"
          code={extras}
          onClose={() => (panels.docked && inSight ? panels.toggle(inSight) : panels.showChat())}
        >
          {({ OpenPanels }) => <OpenPanels panels={panels} conversationId={id} openMessage={goTo} />}
        </Deferred>
      )}
    </div>
  );
}
