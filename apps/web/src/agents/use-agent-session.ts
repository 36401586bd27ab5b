import { type Conversation, isCodingAgent, type SessionView } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { useSession } from "../lib/session.ts";
import { useStable } from "../lib/use-stable.ts";

export interface AgentSession {
  /** Rejoin drives this conversation's agent, or the owner has asked that it should. */
  isDriven: boolean;
  /** Undefined for anyone but the server's owner. */
  status: SessionView | undefined;
  takeUp(): void;
  recheck(): void;
}

export function useAgentSession(conversation: Conversation | undefined): AgentSession {
  const isOwner = useSession()?.isOwner;
  const [isTakenUp, setTakenUp] = useState(false);
  const isDriven = isTakenUp || isCodingAgent(conversation?.agent);
  const input = isOwner && isDriven && conversation ? { conversationId: conversation.id } : null;
  const { data: status, refetch } = useRead("getAgentSession", input);
  const recheck = useStable(() => void (input && refetch()));
  const onDiskChange = useEffectEvent(() => status && recheck());
  const disk = conversation?.disk;
  useEffect(() => void (disk && onDiskChange()), [disk]);
  return useMemo(() => ({ isDriven, status, takeUp: () => setTakenUp(true), recheck }), [isDriven, status, recheck]);
}
