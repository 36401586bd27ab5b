import { type Conversation, isPrompt, type Message } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { UserRound } from "lucide-react";
import type { ReactNode } from "react";
import { useSession } from "../lib/session.ts";

interface AuthoredProps {
  message: Message;
  conversation: Conversation | undefined;
  children: ReactNode;
}

/** Names the author of whatever a member wrote, and of every prompt in a shared conversation. */
export function Authored({ message, conversation, children }: AuthoredProps): ReactNode {
  const { userId } = message;
  if (!conversation || !userId) return children;
  const isMembers = userId !== conversation.ownerId;
  const author = { conversationId: conversation.id, userId };
  if (isPrompt(message)) {
    return (
      <>
        {(isMembers || Object.keys(conversation.members).length > 0) && (
          <p className="-mb-2 truncate pt-3 pr-1 text-end text-muted text-xs">
            <AuthorName {...author} you="You" />
          </p>
        )}
        {children}
      </>
    );
  }
  // What the owner writes through the API is their own program's, which is the agent of such a conversation.
  if (!isMembers) return children;
  // Framed, so that nothing in its text can pass for the start of another message.
  return (
    <div className="py-2">
      <div className="rounded-xl border border-dashed px-4 pt-2.5">
        <p className="flex items-center gap-1.5 font-medium text-muted text-xs wrap-anywhere">
          <UserRound className="size-3.5 shrink-0" />
          <span>
            Written by <AuthorName {...author} you="you" />, not by the agent
          </span>
        </p>
        {children}
      </div>
    </div>
  );
}

function AuthorName({ you, ...author }: { conversationId: string; userId: string; you: string }): ReactNode {
  const isYou = useSession()?.user.id === author.userId;
  const name = useRead("getAuthor", isYou ? null : author).data?.user.name;
  return isYou ? you : (name ?? "someone else");
}
