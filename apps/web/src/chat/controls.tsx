import type { Conversation, Turn } from "@rejoin/protocol";
import { type ConversationView, useAction } from "@rejoin/react";
import { memo, type ReactNode, useSyncExternalStore } from "react";
import type { AgentSession } from "../agents/use-agent-session.ts";
import { navigate } from "../lib/navigation.tsx";
import { useOnDemand } from "../lib/on-demand.ts";
import { useAccess, useSession } from "../lib/session.ts";
import { onStoredText } from "../lib/use-stored-text.ts";
import { usePlace } from "../machines/use-place.ts";
import { Whereabouts } from "../machines/whereabouts.tsx";
import { extras } from "../shell/load-extras.ts";
import { Button } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { ErrorText, Note } from "../ui/notices.tsx";
import { Composer, StopButton } from "./composer.tsx";
import { Draft } from "./draft.ts";
import { Prompter } from "./prompter.tsx";

interface ControlsProps extends Pick<ConversationView, "phase" | "error" | "sync"> {
  conversationId: string;
  conversation: Conversation | undefined;
  turns: readonly Turn[] | undefined;
  draft: Draft;
  session: AgentSession;
  /** The turn that the session's obstacle stopped. */
  blockedTurnId: string | undefined;
  onSent(): void;
}

/** All that is below the transcript. It is given no messages, so that a token does not draw it again. */
export const Controls = memo(function Controls(props: ControlsProps): ReactNode {
  const { conversation, phase, error, sync } = props;
  return (
    <div className="column composer-area">
      {phase === "failed" && (
        <Note action={<Button onClick={() => sync.retry()}>Retry</Button>}>
          {conversation ? "This may be out of date." : "This conversation could not be loaded."} {error?.message}
        </Note>
      )}
      {phase === "removed" ? (
        <Closed draft={props.draft}>It has been deleted, or is not shared with you.</Closed>
      ) : (
        <Prompting {...props} />
      )}
    </div>
  );
});

function Prompting({
  conversationId,
  conversation,
  turns = [],
  draft,
  session,
  blockedTurnId,
  onSent,
}: ControlsProps): ReactNode {
  const isOwner = useSession()?.isOwner;
  const place = usePlace(conversation);
  const stop = useAction("cancelTurn");
  const access = useAccess(conversation);
  const loaded = useOnDemand(extras, Boolean(session.status?.obstacle));
  const agentId = conversation?.agent;
  const running = turns.findLast(({ status }) => status === "running");
  const onStop = running && (() => stop.mutate({ conversationId, turnId: running.id }));

  if (conversation?.trashedAt) {
    return (
      <>
        <Deferred name="The trash" code={extras}>
          {({ TrashNote }) => <TrashNote conversation={conversation} />}
        </Deferred>
        <KeptDraft draft={draft} />
      </>
    );
  }
  if (access === "read") return <Closed draft={draft}>This conversation is shared with you to read.</Closed>;
  if (conversation?.source && !session.isDriven) {
    return (
      <Deferred name="The backup's status" code={extras}>
        {({ TranscriptBar }) => <TranscriptBar conversation={conversation} onContinue={session.takeUp} />}
      </Deferred>
    );
  }
  if (session.isDriven ? !isOwner : agentId === null) {
    const why = session.isDriven
      ? "Only the server's owner can prompt this agent."
      : "Another program writes this conversation.";
    return <Note action={onStop && <StopButton onStop={onStop} />}>{why}</Note>;
  }
  const { status, recheck } = session;
  // Once a conversation's machine is removed, its folder is looked for on the server's. `PlaceNote` explains that already.
  const isToldOf = place && !place.machine && status?.obstacle?.reason === "workspace";
  const obstacle = running || isToldOf ? null : status?.obstacle;
  const held = obstacle?.remedy === "repair" ? { message: obstacle.message, turnId: blockedTurnId } : undefined;
  return (
    <>
      {conversation?.source && loaded.status === "loaded" && (
        <loaded.value.DamageNote conversation={conversation} held={held} />
      )}
      {conversation && status && obstacle && !held && (
        <Deferred name="The agent's status" code={extras}>
          {({ ObstacleNote }) => (
            <ObstacleNote
              conversation={conversation}
              agentId={status.agent}
              obstacle={obstacle}
              turnId={blockedTurnId}
              onRecheck={recheck}
            />
          )}
        </Deferred>
      )}
      <Whereabouts conversation={conversation} as="PlaceNote" />
      {running?.id === stop.variables?.turnId && (
        <ErrorText error={stop.error && new Error(`It may not have been stopped. ${stop.error.message}`)} />
      )}
      {conversation && (loaded.status === "loaded" || turns.some(({ status }) => status === "queued")) && (
        <Deferred name="The queue" code={extras}>
          {({ QueueTray }) => <QueueTray key={conversation.hostId} {...{ conversation, turns, draft }} />}
        </Deferred>
      )}
      <Prompter
        {...{ conversationId, conversation, turns, draft, session, onStop, onSent }}
        behind={running?.id ?? held?.turnId}
      />
    </>
  );
}

/** Says why nothing can be sent any more. A draft stays in sight, and goes along to the new chat. */
function Closed({ draft, children }: { draft: Draft; children: ReactNode }): ReactNode {
  const startAnew = (): void => {
    draft.moveTo(new Draft(null));
    navigate("/");
  };
  return (
    <>
      <Note action={<Button onClick={startAnew}>New chat</Button>}>{children}</Note>
      <KeptDraft draft={draft} />
    </>
  );
}

function KeptDraft({ draft }: { draft: Draft }): ReactNode {
  const isEmpty = useSyncExternalStore(onStoredText, () => draft.isEmpty);
  return !isEmpty && <Composer draft={draft} onSend={null} isClosed />;
}
