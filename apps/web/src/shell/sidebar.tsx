import type { ListedConversation } from "@rejoin/protocol";
import { useConversationList } from "@rejoin/react";
import { Archive, ArrowLeft, Settings, SquarePen, Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import { conversationPath, Link } from "../lib/navigation.tsx";
import { useSession } from "../lib/session.ts";
import { titleOf } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { Logo } from "../ui/notices.tsx";
import { ConversationMenu } from "./conversation-menu.tsx";

const ROW = "flex min-h-9 w-full items-center gap-2.5 rounded-lg px-2.5 text-sm pointer-coarse:min-h-11 hover:bg-tint";
const DAY_MS = 86_400_000;

export function Sidebar({ onNavigate }: { onNavigate?(): void }): ReactNode {
  const [archived, setArchived] = useState(false);
  const session = useSession();
  return (
    <nav
      aria-label="Conversations"
      className="flex h-full flex-col bg-panel pb-[env(safe-area-inset-bottom)]"
      onClickCapture={(event) => (event.target as Element).closest("a") && onNavigate?.()}
    >
      <div className="flex h-13 shrink-0 items-center gap-2.5 px-4 font-semibold tracking-tight">
        <Logo className="size-6" />
        Rejoin
      </div>
      <div className="px-2 pb-1">
        <Link href="/" className={`${ROW} font-medium`} aria-keyshortcuts="Control+Shift+O Meta+Shift+O">
          <SquarePen className="size-4 text-muted" />
          New chat
        </Link>
      </div>
      <div className="min-h-0 flex-1 overflow-y-auto px-2 pb-2">
        <ConversationList archived={archived} />
      </div>
      <div className="border-t p-2 text-muted">
        <button type="button" className={ROW} onClick={() => setArchived(!archived)}>
          {archived ? <ArrowLeft className="size-4" /> : <Archive className="size-4" />}
          {archived ? "Back to chats" : "Archived"}
        </button>
        <Link href="/settings" className={`${ROW} aria-[current]:bg-tint aria-[current]:text-ink`}>
          <Settings className="size-4" />
          Settings
          {session?.isOwner === false && <span className="ml-auto truncate text-xs">{session.user.name}</span>}
        </Link>
      </div>
    </nav>
  );
}

function ConversationList({ archived }: { archived: boolean }): ReactNode {
  const list = useConversationList(archived);
  const conversations = list.data ?? [];
  const headingOf = (conversation?: ListedConversation): string | undefined =>
    conversation && (archived ? "Archived" : ageOf(conversation));
  return (
    <>
      <ul>
        {conversations.map((conversation, index) => (
          <li key={conversation.id}>
            {headingOf(conversation) !== headingOf(conversations[index - 1]) && (
              <h2 className="px-2.5 pt-4 pb-1 font-medium text-muted text-xs">{headingOf(conversation)}</h2>
            )}
            <ConversationRow conversation={conversation} />
          </li>
        ))}
      </ul>
      <div className="flex flex-col items-start gap-2 px-2.5 pt-4 text-muted text-sm">
        {list.data?.length === 0 && (archived ? "Nothing is archived." : "Your conversations will appear here.")}
        {list.isError && "The list could not be loaded."}
        {list.isError && <Button onClick={() => list.refetch()}>Try again</Button>}
        {list.hasNextPage && <Button onClick={() => list.fetchNextPage()}>Show more</Button>}
      </div>
    </>
  );
}

function ConversationRow({ conversation }: { conversation: ListedConversation }): ReactNode {
  const title = titleOf(conversation);
  return (
    <div className="group flex items-center rounded-lg hover:bg-tint has-aria-[current]:bg-tint">
      <Link href={conversationPath(conversation.id)} className={`${ROW} min-w-0 pr-0`} title={title}>
        <span className="truncate">{title}</span>
        {Object.keys(conversation.members).length > 0 && (
          <Users aria-label="Shared" className="size-3.5 shrink-0 text-muted" />
        )}
        {conversation.running && (
          <span role="img" aria-label="Working" className="ml-auto size-2 shrink-0 rounded-full bg-accent" />
        )}
      </Link>
      <ConversationMenu
        conversation={conversation}
        label={`Options for ${title}`}
        className="pointer-fine:opacity-0 group-focus-within:opacity-100 group-hover:opacity-100"
      />
    </div>
  );
}

function ageOf({ updatedAt }: ListedConversation): string {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - Date.parse(updatedAt)) / DAY_MS);
  if (days <= 0) return "Today";
  if (days === 1) return "Yesterday";
  return days <= 7 ? "Previous 7 days" : "Earlier";
}
