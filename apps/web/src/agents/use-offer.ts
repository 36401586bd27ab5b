import {
  type AgentCommand,
  type AgentOption,
  isCodingAgent,
  type Offer,
  type OptionValues,
  withValues,
} from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import { useSession } from "../lib/session.ts";

/** By machine and agent. Asking starts the agent, so once for each load of the page is enough. */
const asked = new Set<string>();

export interface OfferView {
  options: AgentOption[];
  commands: AgentCommand[];
  error: Error | null;
  asking?: { ask(): void; isPending: boolean };
}

interface OfferQuery {
  agentId: string | undefined;
  hostId: string | undefined;
  chosen: OptionValues;
  /** What the conversation's session offers. Null for a new chat. */
  session: Offer | undefined | null;
  /** The conversation's agent has run already, and said then what it offers. */
  hasRun?: boolean;
}

/** What an agent offers, with the values that have been chosen. */
export function useOffer({ agentId = "", hostId, chosen, session, hasRun }: OfferQuery): OfferView {
  const isCoding = useSession()?.isOwner && isCodingAgent(agentId);
  const chatOptions = useRead("listAgents").data?.agents.find(({ id }) => id === agentId)?.options;
  const usual = useRead("getAgentOffer", isCoding && session === null ? { agentId, hostId } : null).data;
  const asking = useAction("askAgentOffer");
  const offer = session ?? usual;
  const isAboutThis = asking.variables?.agentId === agentId && asking.variables.hostId === hostId;
  const key = `${hostId} ${agentId}`;
  const ask = (): void => {
    if (asked.has(key)) return;
    asked.add(key);
    asking.mutateAsync({ agentId, hostId }).catch(() => asked.delete(key));
  };
  const offersNothing = offer?.takesImages !== null && offer?.options.length === 0;
  return {
    options: withValues(offer?.options ?? chatOptions ?? [], chosen),
    commands: offer?.commands ?? [],
    error: isAboutThis ? asking.error : null,
    asking:
      isCoding && offer && !hasRun && !offersNothing ? { ask, isPending: isAboutThis && asking.isPending } : undefined,
  };
}

export function hasChoice({ options }: Pick<OfferView, "options">): boolean {
  return options.some(({ choices, value }) => choices.some((choice) => choice.value !== value));
}
