import type { Conversation } from "@rejoin/protocol";

/** The agent that answers a conversation, or else the one whose transcript it was imported from. */
export function agentOf(conversation: Conversation | undefined): string | undefined {
  return conversation?.agent ?? conversation?.source?.agent;
}
