import { RejoinError } from "@rejoin/ai-sdk";
import Link from "next/link";
import { notFound, redirect } from "next/navigation";
import type { ReactNode } from "react";
import { rejoin, rejoinPublicUrl } from "@/lib/rejoin";
import { currentUser, signOut } from "@/lib/sign-in";
import { Chat } from "./chat";

export default async function ChatPage({ params }: PageProps<"/chat/[id]">): Promise<ReactNode> {
  const { id } = await params;
  const endUser = (await currentUser()) || redirect("/");
  const { messageCount } = await rejoin.openConversation(id, { endUser }).catch((error) => {
    // It is another user's, or has been deleted, or the id is not one.
    if (error instanceof RejoinError && ["forbidden", "conflict", "invalid_query"].includes(error.code)) notFound();
    throw error;
  });
  const { conversations } = await rejoin.listConversations(endUser);

  return (
    <>
      <nav>
        <form action={signOut}>
          {endUser} <button type="submit">Sign out</button>
          <Link href="/" prefetch={false}>
            New chat
          </Link>
        </form>
        <ul aria-label="Your chats">
          {conversations.map((chat) => (
            <li key={chat.id}>
              <Link href={`/chat/${chat.id}`} prefetch={false} aria-current={chat.id === id && "page"}>
                {chat.title || "Untitled"}
              </Link>
            </li>
          ))}
        </ul>
      </nav>
      <Chat id={id} rejoinUrl={rejoinPublicUrl} isNew={messageCount === 0} />
    </>
  );
}
