import { newId } from "@rejoin/protocol";
import { useConnectionStatus, useOutbox, useRejoin } from "@rejoin/react";
import { type ReactNode, useEffect, useState } from "react";
import { AgentPicker, CodingSetup, useAgentChoice } from "../agents/agent-choice.tsx";
import { Composer } from "../chat/composer.tsx";
import { Draft } from "../chat/draft.ts";
import { StatusDot } from "../chat/status.tsx";
import { UnsentPrompt } from "../chat/unsent-prompt.tsx";
import { conversationPath, Link, navigate } from "../lib/navigation.tsx";
import { useSession } from "../lib/session.ts";
import { usePreloading } from "../shell/preloading.ts";
import { Header } from "../shell/shell.tsx";
import { BackupOffer } from "../transcripts/backup-offer.tsx";
import { Button } from "../ui/button.tsx";
import { EmptyState, ErrorText, Logo } from "../ui/notices.tsx";

const draft = new Draft(null);

export function StartScreen(): ReactNode {
  const { outbox } = useRejoin();
  const isOwner = useSession()?.isOwner;
  const offline = useConnectionStatus() === "offline";
  const choice = useAgentChoice();
  const { agent, coding, error } = choice;
  usePreloading(agent !== undefined);

  // A conversation stays on this screen until the server has created it. Then the screen moves there.
  const entries = useOutbox().filter(({ startWith }) => startWith);
  const waitingId = entries.find(({ state }) => state === "waiting")?.conversationId;
  const [startedId, setStartedId] = useState(waitingId);
  const createdId = entries.find(
    (entry) => entry.conversationId === startedId && entry.state === "accepted",
  )?.conversationId;
  if (waitingId && waitingId !== startedId && !createdId) setStartedId(waitingId);
  useEffect(() => {
    if (!createdId) return;
    draft.moveTo(new Draft(createdId));
    navigate(conversationPath(createdId));
  }, [createdId]);

  const prompts = entries.filter(({ conversationId, state }) => conversationId === startedId || state === "rejected");
  const send = (text: string): Promise<void> =>
    outbox.add({
      conversationId: waitingId ?? newId(),
      text,
      startWith: agent?.id,
      workspace: coding?.workspace.trim() || undefined,
    });
  const isReady = agent && (coding?.agent.state ?? "ready") === "ready";

  return (
    <>
      <Header title="New chat">{offline && <StatusDot phase="offline" />}</Header>
      <div className="flex min-h-0 flex-1 overflow-y-auto">
        {prompts.length > 0 ? (
          <div className="column pt-13">
            {prompts.map((entry) => (
              <UnsentPrompt key={entry.id} entry={entry} draft={draft} />
            ))}
          </div>
        ) : (
          <div className="m-auto flex flex-col items-center">
            <Logo className="size-11" />
            <EmptyState title="A chat you can always get back to">
              <p className="text-balance">Close the lid, lose the network or kill the server. It will all be here.</p>
              {agent?.id === "demo" && <DemoOffer onTry={() => send("Give me an answer that I can try to break.")} />}
            </EmptyState>
            {isOwner && <BackupOffer />}
          </div>
        )}
      </div>
      <div className="column composer-area">
        {!agent && <ErrorText error={error} />}
        {coding && <CodingSetup {...coding} />}
        <Composer draft={draft} onSend={isReady ? send : null}>
          <AgentPicker choice={choice} />
        </Composer>
      </div>
    </>
  );
}

function DemoOffer({ onTry }: { onTry(): void }): ReactNode {
  const isOwner = useSession()?.isOwner;
  return (
    <>
      <Button tone="primary" className="mt-3" onClick={onTry}>
        Try the scripted demo
      </Button>
      <p className="text-sm">
        The demo is not a model.{" "}
        {isOwner && (
          <Link href="/settings" className="text-accent underline">
            Add one for real answers.
          </Link>
        )}
      </p>
    </>
  );
}
