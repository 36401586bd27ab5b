import { type AccessLevel, accessOf, type Conversation, type RouteReply } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";

/** Undefined until it has been read. */
export function useSession(): RouteReply<"getSession"> | undefined {
  return useRead("getSession").data;
}

/** Only for choosing what to show. While it is unknown nothing is hidden, and the server refuses what it must. */
export function useAccess(conversation: Conversation | undefined): AccessLevel {
  const session = useSession();
  if (conversation?.trashedAt) return "read";
  return conversation && session ? (accessOf(conversation, session.user.id) ?? "read") : "own";
}
