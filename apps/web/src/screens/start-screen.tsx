import type { OutboxEntry } from "@rejoin/client";
import type { Attachment } from "@rejoin/protocol";
import { useAction, useConnectionStatus, useOutbox } from "@rejoin/react";
import { clsx } from "clsx";
import type { ReactNode } from "react";
import { AgentPicker, useAgentChoice } from "../agents/agent-choice.tsx";
import { Options, Suggestions } from "../agents/offer-parts.tsx";
import { carryOptionsOver, useNewOptions, valuesOf } from "../agents/use-new-options.ts";
import { useOffer } from "../agents/use-offer.ts";
import { Composer } from "../chat/composer.tsx";
import { Draft } from "../chat/draft.ts";
import { StatusDot } from "../chat/status.tsx";
import { UnsentPrompt } from "../chat/unsent-prompt.tsx";
import { Home } from "../home/home.tsx";
import { Link } from "../lib/navigation.tsx";
import { useOnDemand, usePreloading } from "../lib/on-demand.ts";
import { useSession } from "../lib/session.ts";
import { Header } from "../shell/header.tsx";
import { extras } from "../shell/load-extras.ts";
import { useRecentConversations } from "../shell/use-recent-conversations.ts";
import { Button } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { EmptyState, ErrorText, Logo } from "../ui/notices.tsx";
import { useNewChat } from "./use-new-chat.ts";

export function StartScreen(): ReactNode {
  const isOwner = useSession()?.isOwner;
  const offline = useConnectionStatus() === "offline";
  const choice = useAgentChoice();
  const { agent, coding, error } = choice;
  usePreloading(extras, agent !== undefined);
  const loaded = useOnDemand(extras, false);
  const [picked, pick] = useNewOptions(agent?.id);
  const isRunnable = (coding?.agent.state ?? "ready") === "ready";
  const offer = useOffer({
    agentId: isRunnable ? agent?.id : undefined,
    hostId: choice.hostId,
    chosen: picked,
    session: null,
  });

  const { prompts, draft, ...chat } = useNewChat();
  const [first] = prompts;
  // A chat that has been begun keeps its agent, machine and folder, unless its first prompt is edited.
  const isChoosing = !first || first.state === "editing";
  const chosen = {
    startWith: agent?.id,
    workspace: coding?.workspace.trim() || undefined,
    hostId: coding && choice.machines.length > 1 ? choice.machine?.id : undefined,
    // After a reload with no network the offer is not known, and what was chosen from it still stands.
    options: offer.options.length > 0 ? valuesOf(offer.options, picked) : picked,
  };
  const { startWith, workspace, hostId, options } = isChoosing ? chosen : first;
  const send = async (text: string, attachments?: Attachment[]): Promise<void> => {
    if (text.trim() === "/clear" && !attachments?.length) return;
    await chat.send(text, { startWith, workspace, hostId, options, attachments });
    if (isChoosing && startWith) carryOptionsOver(startWith, offer.options, picked);
  };
  const label = choice.offers.find(({ id }) => id === startWith)?.label ?? startWith;
  const isReady = !isChoosing || (agent && isRunnable);

  const entries = useOutbox();
  const isAlone = (entry: OutboxEntry): boolean =>
    entries.every((other) => other === entry || other.conversationId !== entry.conversationId);
  // A new chat's prompt that was refused is shown on Home too, since that is where its agent or folder can be changed.
  const shown = first ? prompts : entries.filter((one) => one.startWith && one.state === "rejected" && isAlone(one));
  const recent = useRecentConversations();
  const isHome = shown.length === 0 && recent !== undefined && recent.length > 0;
  const backupOffer = loaded.status === "loaded" && isOwner && <loaded.value.BackupOffer />;

  return (
    <>
      <Header title={isHome ? "Home" : "New chat"}>{offline && <StatusDot phase="offline" />}</Header>
      <div className="mask-b-from-[calc(100%-1.25rem)] flex min-h-0 flex-1 overflow-y-auto md:[scrollbar-gutter:stable_both-edges]">
        {shown.length > 0 ? (
          <div className="column pt-13">
            {shown.map((entry) => (
              <UnsentPrompt
                key={entry.id}
                entry={entry}
                draft={isAlone(entry) ? new Draft(null) : draft}
                onEdit={() => choice.returnTo(entry)}
              />
            ))}
          </div>
        ) : isHome ? (
          <Home recent={recent}>{backupOffer}</Home>
        ) : (
          // Whether this Rejoin is empty is not known until the list has come.
          <div className={clsx("m-auto flex flex-col items-center", !recent && !offline && "invisible")}>
            <Logo className="size-11" />
            <EmptyState title="A chat you can always get back to">
              <p className="text-balance">Close the lid, lose the network or kill the server. It will all be here.</p>
              {agent?.id === "demo" && <DemoOffer onTry={() => send("Give me an answer that I can try to break.")} />}
            </EmptyState>
            {backupOffer}
          </div>
        )}
      </div>
      <div className="column composer-area">
        {isChoosing && !agent && <ErrorText error={error} />}
        {isChoosing && isOwner && choice.wantsCoding && (
          <Deferred name="The choice of folder" code={extras}>
            {({ CodingSetup }) => <CodingSetup choice={choice} />}
          </Deferred>
        )}
        {isChoosing && <Options {...offer} onChoose={pick} />}
        <Composer
          draft={draft}
          onSend={isReady ? send : null}
          recipient={startWith ? { agent: startWith, hostId } : undefined}
          suggest={(field) => workspace && <Suggestions {...field} {...{ offer, hostId, workspace }} />}
        >
          {isChoosing ? <AgentPicker choice={choice} /> : [label, workspace].filter(Boolean).join(" in ")}
        </Composer>
      </div>
    </>
  );
}

function DemoOffer({ onTry }: { onTry(): Promise<void> }): ReactNode {
  const tryDemo = useAction(onTry);
  const isOwner = useSession()?.isOwner;
  return (
    <>
      <Button tone="primary" className="mt-3" onClick={() => tryDemo.mutate()}>
        Try the scripted demo
      </Button>
      <ErrorText error={tryDemo.error} />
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
