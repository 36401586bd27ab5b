import { isCodingAgent } from "@rejoin/protocol";
import { useConversationList } from "@rejoin/react";
import { useEffect } from "react";
import { useMachines } from "../machines/use-machines.ts";
import { CHATS } from "../shell/use-recent-conversations.ts";
import { preferPlaceOf } from "./last-choice.ts";

/**
 * For a device that would otherwise offer the demo. It takes up the agent, the machine and the folder of the latest chat
 * in which a coding agent has run, and stores them, so that they cannot change while a prompt is being typed.
 * It gives true until that is done, or there is known to be no such chat.
 */
export function useAgentInUse(isWanted: boolean): boolean {
  const { data: recent, isLoading } = useConversationList(CHATS);
  const machines = useMachines();
  const latest = isWanted ? recent?.find(({ agent, sessionId }) => isCodingAgent(agent) && sessionId) : undefined;
  useEffect(() => {
    if (latest?.agent && machines) preferPlaceOf(latest, latest.agent, machines);
  }, [latest, machines]);
  return isWanted && (isLoading || latest !== undefined);
}
