import { type Conversation, isCodingAgent, type SessionView } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { useEffect, useEffectEvent, useState } from "react";
import { useSession } from "../lib/session.ts";

export interface AgentSession {
  /** Rejoin drives this conversation's agent, or the owner has asked that it should. */
  isDriven: boolean;
  /** For the owner alone. */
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
  const recheck = (): void => void (input && refetch());
  const onDiskChange = useEffectEvent(() => status && recheck());
  const disk = conversation?.disk;
  useEffect(() => void (disk && onDiskChange()), [disk]);
  return { isDriven, status, takeUp: () => setTakenUp(true), recheck };
}
