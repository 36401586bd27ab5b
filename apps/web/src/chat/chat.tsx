import type { Message } from "@rejoin/protocol";
import { type ConversationView, useOutbox } from "@rejoin/react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { useAgentSession } from "../agents/use-agent-session.ts";
import { ChangesRow } from "../changes/changes-row.tsx";
import { OwnerChanges } from "../changes/owner-changes.tsx";
import { useOnDemand } from "../lib/on-demand.ts";
import { useAccess, useSession } from "../lib/session.ts";
import { useStable } from "../lib/use-stable.ts";
import { useAway } from "../machines/use-away.ts";
import { Authored } from "../messages/authored.tsx";
import { MessageView } from "../messages/message-view.tsx";
import { Answerable } from "../messages/permission.tsx";
import { extras } from "../shell/load-extras.ts";
import { Button } from "../ui/button.tsx";
import { EmptyState } from "../ui/notices.tsx";
import { RunRow } from "../work/run-row.tsx";
import { usePlan } from "../work/use-plan.ts";
import { Controls } from "./controls.tsx";
import { Draft } from "./draft.ts";
import { LoadedMessages } from "./loaded-messages.ts";
import { type Row, type Run, rowWith, toRows } from "./rows.ts";
import { ReceiptNote } from "./status.tsx";
import { type Destination, Transcript } from "./transcript.tsx";
import { TurnEnding, WaitingFor, Working } from "./turn-rows.tsx";
import { UnsentPrompt } from "./unsent-prompt.tsx";
import { useDistantPrompts } from "./use-distant-prompts.ts";
import { useReadMark } from "./use-read-mark.ts";

interface ChatProps {
  id: string;
  view: ConversationView;
  /** A panel or a terminal fills the screen. */
  isCovered: boolean;
  destination: Destination;
  /** Sets the destination, once that message is loaded. */
  goTo(messageId: string | null): void;
}

/** A conversation's transcript and its controls. */
export function Chat({ id, view, isCovered, destination, goTo }: ChatProps): ReactNode {
  const { phase, paging, receipt, sync } = view;
  const snapshot = useDistantPrompts(view.snapshot);
  const outbox = useOutbox();
  const isOwner = useSession()?.isOwner;
  const session = useAgentSession(snapshot?.conversation);
  const mayPrompt = useAccess(snapshot?.conversation) !== "read" && Boolean(isOwner || !session.isDriven);
  const draft = useMemo(() => new Draft(id), [id]);
  const [isFollowing, setFollowing] = useState(true);
  const [changesOf, showChangesOf] = useState<string | null>(null);
  const leftOff = useReadMark(id, view, isFollowing && !isCovered);
  const away = useAway(snapshot?.conversation);
  const isAway = away !== undefined;
  const allRows = useMemo(() => {
    const unsent = outbox.filter((entry) => entry.conversationId === id);
    return toRows(snapshot, unsent, isAway);
  }, [snapshot, outbox, id, isAway]);
  // A turn that an obstacle stopped gets no row. The note above the composer has the current cause, and the remedy.
  const blocked =
    session.status?.obstacle &&
    allRows.find((row) => row.type === "ending" && row.continuable && row.isEmpty && row.turn.status === "failed");
  const rows = useMemo(() => (blocked ? allRows.filter((row) => row !== blocked) : allRows), [allRows, blocked]);
  // An answer that was continued is shown under the id of its first part.
  const soughtRow = rowWith(rows, destination.messageId);
  const soughtId = soughtRow?.type === "message" ? soughtRow.message.id : destination.messageId;
  const plan = usePlan(snapshot);
  const code = useOnDemand(extras, plan !== undefined);
  const sought = useMemo(() => ({ ...destination, messageId: soughtId }), [destination, soughtId]);

  const onSent = useStable(() => goTo(null));
  const load = (edge: "older" | "newer"): void => {
    if (phase === "live" && paging === "idle") void (edge === "older" ? sync.loadOlder() : sync.loadNewer());
  };
  // With every loaded message deleted there is no transcript to scroll, but there may be more to show.
  useEffect(() => {
    if (rows.length === 0) load(snapshot?.messages.hasOlder ? "older" : "newer");
  });

  const renderRow = (row: Row, toggle: (run: Run) => void): ReactNode => {
    if (row.type === "message") {
      const { key: _key, type: _type, parts: _parts, ...shown } = row;
      return <MessageView {...shown} conversation={snapshot?.conversation} />;
    }
    if (row.type === "run") {
      return (
        <Authored message={row.steps[0] as Message} conversation={snapshot?.conversation}>
          <RunRow run={row} onToggle={() => toggle(row)} />
        </Authored>
      );
    }
    if (row.type === "ending")
      return (
        snapshot && (
          <TurnEnding
            // An error from Continue may blame the machine, so it is cleared when the machine changes.
            key={snapshot?.conversation.hostId}
            away={away}
            conversation={snapshot.conversation}
            row={{ ...row, continuable: row.continuable && mayPrompt && phase !== "removed" }}
          />
        )
      );
    if (row.type === "changes")
      return <ChangesRow changes={row.changes} onOpen={isOwner ? () => showChangesOf(row.turnId) : undefined} />;
    if (row.type === "unsent") return <UnsentPrompt entry={row.entry} draft={draft} />;
    return away ? <WaitingFor name={away} /> : <Working isBusy={row.isBusy} step={row.step} />;
  };

  return (
    <Answerable value={isOwner && session.isDriven ? id : null}>
      <div data-away={isAway || undefined} className="relative flex min-h-0 flex-1 data-away:**:animate-none">
        {rows.length === 0 ? (
          <NoRows view={view} />
        ) : (
          <Transcript
            // Prompts that were shown before the first hydration give the reader no place worth keeping.
            key={snapshot ? "hydrated" : "unsent"}
            rows={rows}
            stale={phase !== "live"}
            hasOlder={snapshot?.messages.hasOlder ?? false}
            hasNewer={snapshot?.messages.hasNewer ?? false}
            destination={sought}
            onNear={load}
            onFollowingChange={(following) => {
              sync.keepPlace = !following;
              setFollowing(following);
            }}
            conversationId={id}
            leftOff={leftOff}
            goTo={goTo}
            top={paging === "loading" && snapshot?.messages.hasOlder && "Loading earlier messages…"}
          >
            {renderRow}
          </Transcript>
        )}
        {plan && code.status === "loaded" && (
          <div className="absolute top-3 right-3 max-xl:[[data-way-back]~&]:top-18">
            <code.value.CurrentPlan message={plan} />
          </div>
        )}
      </div>
      <ReceiptNote receipt={receipt} />
      {paging === "failed" && (
        <p role="alert" className="flex items-center justify-center gap-3 p-2 text-muted text-sm">
          More messages could not be loaded.
          <Button onClick={() => sync.retry()}>Try again</Button>
        </p>
      )}
      {isOwner && session.isDriven && phase !== "removed" && (
        <OwnerChanges conversationId={id} turnId={changesOf} onClose={() => showChangesOf(null)} />
      )}
      <LoadedMessages value={snapshot?.messages.rows}>
        <Controls
          {...{ phase, sync, draft, session, onSent }}
          conversationId={id}
          conversation={snapshot?.conversation}
          turns={snapshot?.turns.rows}
          error={view.error}
          blockedTurnId={blocked?.type === "ending" ? blocked.turn.id : undefined}
        />
      </LoadedMessages>
    </Answerable>
  );
}

function NoRows({ view: { phase, snapshot } }: { view: ConversationView }): ReactNode {
  if (phase === "removed") return <EmptyState title="This conversation is not here" />;
  if (snapshot?.messages.hasOlder) return null;
  if (snapshot) return <EmptyState title="No messages yet">They will appear here as they are written.</EmptyState>;
  if (phase === "offline")
    return <EmptyState title="Rejoin is out of reach">This will load once it is back.</EmptyState>;
  return null;
}
