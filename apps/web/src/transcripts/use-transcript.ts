import type { Conversation, Transcript } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { useSession } from "../lib/session.ts";

/** Undefined unless the conversation is imported, and the person is the owner, whose files they are. */
export function useTranscript(conversation: Conversation | undefined): Transcript | undefined {
  const isOwner = useSession()?.isOwner;
  return useRead("getTranscript", isOwner && conversation?.source ? { id: conversation.id } : null).data;
}
