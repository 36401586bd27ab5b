import { useRead } from "@rejoin/react";
import type { ReactNode } from "react";
import { conversationPath, Link } from "../lib/navigation.tsx";
import { useSession } from "../lib/session.ts";

/** To the conversation of one of the agent's sessions, if that is backed up. Only the owner may ask. */
export function SessionLink({ sourceId }: { sourceId: string }): ReactNode {
  const { data } = useRead("getTranscript", useSession()?.isOwner ? { id: sourceId } : null);
  if (!data) return null;
  return (
    <Link href={conversationPath(data.conversationId)} className="text-accent underline">
      Open that session
    </Link>
  );
}
