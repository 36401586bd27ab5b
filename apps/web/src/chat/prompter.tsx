import { type Attachment, type Conversation, isCodingAgent, type Turn } from "@rejoin/protocol";
import { useAction, useRead, useRejoin } from "@rejoin/react";
import type { ReactNode } from "react";
import { agentOf } from "../agents/agent-of.ts";
import { preferPlaceOf } from "../agents/last-choice.ts";
import { Options, Suggestions } from "../agents/offer-parts.tsx";
import { SessionDetails } from "../agents/session-details.tsx";
import { spendingOf } from "../agents/spending.ts";
import type { AgentSession } from "../agents/use-agent-session.ts";
import { carryOptionsOver } from "../agents/use-new-options.ts";
import { hasChoice, useOffer } from "../agents/use-offer.ts";
import { navigate } from "../lib/navigation.tsx";
import { useMachines } from "../machines/use-machines.ts";
import { Composer } from "./composer.tsx";
import type { Draft } from "./draft.ts";

interface PrompterProps {
  conversationId: string;
  conversation: Conversation | undefined;
  turns: readonly Turn[];
  draft: Draft;
  session: AgentSession;
  /** The turn that a prompt is to wait behind. */
  behind: string | undefined;
  onStop: (() => void) | undefined;
  onSent(): void;
}

/** A conversation's composer, with whatever its agent offers around it. */
export function Prompter({
  conversationId,
  conversation,
  turns,
  draft,
  session,
  behind,
  onStop,
  onSent,
}: PrompterProps): ReactNode {
  const { outbox } = useRejoin();
  const machines = useMachines();
  const agents = useRead("listAgents").data?.agents;
  const agentId = agentOf(conversation);
  const hostId = conversation?.hostId ?? undefined;
  const choosing = useAction("updateConversation");
  // The reply to a choice can come before the change itself does.
  const replied = choosing.data?.conversation;
  const latest = replied && replied.head > (conversation?.head ?? 0) ? replied : conversation;
  const chosen = { ...latest?.options, ...(choosing.isPending && choosing.variables.options) };
  const offer = useOffer({
    agentId,
    hostId,
    chosen,
    session: session.status,
    hasRun: Boolean(conversation?.sessionId),
  });
  // If the conversation has the choice, the request worked and only its reply was lost, so no error is shown.
  const isTaken = Object.entries(choosing.variables?.options ?? {}).every(([id, value]) => chosen[id] === value);
  const spending = spendingOf(turns);

  const send = async (text: string, attachments?: Attachment[], steer?: true): Promise<void> => {
    if (text.trim() === "/clear" && !attachments?.length && conversation && agentId) {
      preferPlaceOf(conversation, agentId, machines);
      carryOptionsOver(agentId, offer.options, chosen);
      return navigate("/");
    }
    await outbox.add({ conversationId, text, attachments, behind, steer });
    onSent();
  };
  // A prompt must not overtake the choice of its model or mode.
  const isReady = !choosing.isPending;
  const workspace = isCodingAgent(agentId) && conversation?.workspace;
  return (
    <>
      <Options
        {...offer}
        error={(isTaken ? null : choosing.error) ?? offer.error}
        onChoose={(options) => choosing.mutate({ conversationId, options })}
        gauge={spending}
      />
      <Composer
        draft={draft}
        onSend={isReady ? send : null}
        recipient={{ agent: agentId, takesImages: session.status?.takesImages ?? null }}
        onStop={onStop}
        onSteer={onStop && isReady ? (text, attachments) => send(text, attachments, true) : null}
        suggest={(field) => workspace && <Suggestions {...field} {...{ offer, hostId, workspace }} />}
      >
        {!isReady && <span className="animate-pulse">Saving your choice… </span>}
        {conversation && session.isDriven ? (
          <SessionDetails
            conversation={conversation}
            status={session.status}
            spending={spending}
            onOpen={session.recheck}
          />
        ) : (
          !hasChoice(offer) && agents?.find((agent) => agent.id === agentId)?.label
        )}
      </Composer>
    </>
  );
}
