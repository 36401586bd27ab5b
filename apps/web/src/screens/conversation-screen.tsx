import { type ConversationView, useAction, useConversation, useOutbox, useRead, useRejoin } from "@rejoin/react";
import { type ReactNode, useMemo, useRef } from "react";
import { Composer, StopButton } from "../chat/composer.tsx";
import { QueueTray } from "../chat/queue-tray.tsx";
import { type Row, toRows } from "../chat/rows.ts";
import { ReceiptNote, StatusDot } from "../chat/status.tsx";
import { Transcript, type TranscriptHandle } from "../chat/transcript.tsx";
import { TurnEnding, Working } from "../chat/turn-rows.tsx";
import { UnsentPrompt } from "../chat/unsent-prompt.tsx";
import { type Draft, useDraft } from "../chat/use-draft.ts";
import { Link } from "../lib/navigation.tsx";
import { titleOf } from "../lib/words.ts";
import { MessageView } from "../messages/message-view.tsx";
import { ConversationMenu } from "../shell/conversation-menu.tsx";
import { Header } from "../shell/shell.tsx";
import { Button } from "../ui/button.tsx";
import { EmptyState, ErrorText } from "../ui/notices.tsx";

export function ConversationScreen({ id }: { id: string }): ReactNode {
  const view = useConversation(id);
  const { snapshot, phase, older } = view;
  const outbox = useOutbox();
  const draft = useDraft(id);
  const transcript = useRef<TranscriptHandle>(null);
  const rows = useMemo(() => {
    const unsent = outbox.filter((entry) => entry.conversationId === id);
    return toRows(snapshot, unsent);
  }, [snapshot, outbox, id]);

  const renderRow = (row: Row): ReactNode => {
    if (row.type === "message") return <MessageView message={row.message} />;
    if (row.type === "ending") return <TurnEnding conversationId={id} row={row} />;
    return row.type === "unsent" ? <UnsentPrompt entry={row.entry} draft={draft} /> : <Working />;
  };
  const canLoadOlder = snapshot?.messages.hasOlder && phase === "live" && older === "idle";

  return (
    <>
      <Header title={snapshot ? titleOf(snapshot.conversation) : "Conversation"}>
        <StatusDot phase={phase} />
        {snapshot && phase !== "removed" && (
          <ConversationMenu conversation={snapshot.conversation} label="Conversation options" />
        )}
      </Header>
      <div className="relative flex min-h-0 flex-1">
        <ReceiptNote receipt={view.receipt} />
        {rows.length === 0 ? (
          <NoRows view={view} />
        ) : (
          <Transcript
            // Prompts that were shown before the first hydration give the reader no place worth keeping.
            key={snapshot ? "hydrated" : "unsent"}
            ref={transcript}
            rows={rows}
            stale={phase !== "live"}
            loadOlder={canLoadOlder ? view.loadOlder : null}
            top={<OlderStatus view={view} />}
          >
            {renderRow}
          </Transcript>
        )}
      </div>
      <Controls id={id} view={view} draft={draft} onSent={() => transcript.current?.scrollToEnd()} />
    </>
  );
}

function NoRows({ view: { phase, snapshot } }: { view: ConversationView }): ReactNode {
  if (phase === "removed") return <EmptyState title="This conversation is not here" />;
  if (snapshot) return <EmptyState title="No messages yet">They will appear here as they are written.</EmptyState>;
  if (phase === "offline")
    return <EmptyState title="Rejoin is out of reach">This will load once it is back.</EmptyState>;
  return null;
}

function OlderStatus({ view: { older, loadOlder } }: { view: ConversationView }): ReactNode {
  if (older !== "failed") return older === "loading" && "Loading earlier messages…";
  return (
    <>
      Earlier messages could not be loaded.
      <Button onClick={loadOlder}>Try again</Button>
    </>
  );
}

interface ControlsProps {
  id: string;
  view: ConversationView;
  draft: Draft;
  onSent(): void;
}

/** All that is below the transcript. */
function Controls({ id: conversationId, view, draft, onSent }: ControlsProps): ReactNode {
  const { snapshot, phase } = view;
  const { outbox } = useRejoin();
  const agents = useRead("listAgents").data?.agents;
  const stop = useAction("cancelTurn");
  const agentId = snapshot?.conversation.agent;
  const running = snapshot?.turns.rows.findLast(({ status }) => status === "running");
  const onStop = running && (() => stop.mutate({ conversationId, turnId: running.id }));
  const send = async (text: string): Promise<void> => {
    await outbox.add({ conversationId, text });
    onSent();
  };

  return (
    <div className="column flex flex-col gap-2 pb-[max(0.75rem,env(safe-area-inset-bottom))] md:pb-5">
      {phase === "failed" && (
        <Note action={<Button onClick={view.retry}>Retry</Button>}>
          {snapshot ? "This may be out of date." : "This conversation could not be loaded."} {view.error?.message}
        </Note>
      )}
      {running?.id === stop.variables?.turnId && <ErrorText error={stop.error} />}
      {snapshot && phase !== "removed" && <QueueTray snapshot={snapshot} draft={draft} />}
      {phase === "removed" ? (
        <Note action={null}>
          It has been deleted, or the link is wrong.{" "}
          <Link href="/" className="text-accent underline">
            Start a new chat
          </Link>
        </Note>
      ) : agentId === null ? (
        <Note action={onStop && <StopButton onStop={onStop} />}>Another program writes this conversation.</Note>
      ) : (
        <Composer draft={draft} onSend={send} onStop={onStop}>
          {agents?.find((agent) => agent.id === agentId)?.label}
        </Composer>
      )}
    </div>
  );
}

function Note({ action, children }: { action: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="flex min-h-12 items-center gap-3 rounded-xl border bg-panel py-1.5 pr-2 pl-4 text-muted text-sm">
      <p className="flex-1">{children}</p>
      {action}
    </div>
  );
}
