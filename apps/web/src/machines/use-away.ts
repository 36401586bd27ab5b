import { type Conversation, isCodingAgent } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { useSession } from "../lib/session.ts";
import { usePlace } from "./use-place.ts";

/** The name of the conversation's machine, while that is not connected. */
export function useAway(conversation: Conversation | undefined): string | undefined {
  const place = usePlace(conversation);
  const asksAsMember = useSession()?.isOwner === false && conversation && isCodingAgent(conversation.agent);
  const reach = useRead("getReach", asksAsMember ? { conversationId: conversation.id } : null).data;
  return place?.isAway ? place.name : (reach?.isAway && conversation?.host) || undefined;
}
