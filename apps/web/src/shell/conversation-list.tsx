import type { ListedConversation } from "@rejoin/protocol";
import { type ListFilter, useConversationList, useRejoin } from "@rejoin/react";
import { clsx } from "clsx";
import { ArchiveX, Users } from "lucide-react";
import { type ReactNode, useSyncExternalStore } from "react";
import { conversationPath, Link, usePath } from "../lib/navigation.tsx";
import { titleOf } from "../lib/words.ts";
import { Whereabouts } from "../machines/whereabouts.tsx";
import { Button } from "../ui/button.tsx";
import { ROW } from "../ui/row.ts";
import { Attention, Badge } from "./attention.tsx";
import { ConversationMenu } from "./conversation-menu.tsx";
import { usePinned } from "./use-recent-conversations.ts";
import { useSavedConversations } from "./use-saved-conversations.ts";
import { useUndelivered } from "./use-undelivered.ts";

const DAY_MS = 86_400_000;

interface ListProps {
  filter: ListFilter;
  /** Conversations in a row that get the same words share one heading. */
  headingOf?(conversation: ListedConversation): string;
  empty?: string;
}

export function ConversationList({ filter, headingOf, empty }: ListProps): ReactNode {
  const list = useConversationList(filter);
  const saved = useSavedConversations(filter.project, filter.project !== undefined && !filter.gone && !list.data);
  const pinned = usePinned();
  const undelivered = useUndelivered().map(({ conversation }) => conversation);
  // "Gone from disk" is a page of its own, with no list above it.
  const above = filter.gone ? [] : [...undelivered, ...((!filter.pinned && pinned) || [])];
  const conversations = (list.data ?? saved).filter(({ id }) => above.every((other) => other?.id !== id));
  const headings = conversations.map((conversation) => headingOf?.(conversation));
  return (
    <>
      <ul>
        {conversations.map((conversation, index) => (
          <li key={conversation.id}>
            {headings[index] !== headings[index - 1] && (
              <h2 className="px-2.5 pt-4 pb-1 font-medium text-muted text-xs">{headings[index]}</h2>
            )}
            <ConversationRow conversation={conversation} />
          </li>
        ))}
      </ul>
      {list.data?.length === 0 && empty && <p className="px-2.5 pt-4 text-muted text-sm">{empty}</p>}
      {filter.project !== undefined && Boolean(list.data?.length) && conversations.length === 0 && (
        <p className="px-2.5 py-1 text-muted text-xs">Listed above.</p>
      )}
      {list.isError && !filter.pinned && (list.data ? list.isFetchNextPageError : saved.length === 0) && (
        <div className="flex flex-col items-start gap-2 px-2.5 pt-4 text-muted text-sm">
          The list could not be loaded.
          <Button onClick={() => list.refetch()}>Try again</Button>
        </div>
      )}
      {list.hasNextPage && (
        <button type="button" className={`${ROW} text-muted`} onClick={() => list.fetchNextPage()}>
          Show more
        </button>
      )}
    </>
  );
}

/** Stands above every list, so that no grouping, view or scrolling can hide a prompt that has not reached its agent. */
export function UndeliveredList(): ReactNode {
  return (
    <ul aria-label="Not delivered" className="max-h-1/3 shrink-0 overflow-y-auto border-y px-2 py-1 empty:hidden">
      {useUndelivered().map(({ id, path, mark, conversation, text }) => (
        <li key={id}>
          {conversation ? (
            <ConversationRow conversation={conversation} badge={<Badge look={mark.look}>{mark.label}</Badge>} />
          ) : (
            <Link href={path} className={`${ROW} aria-[current]:bg-tint`}>
              <span className="mr-auto truncate">{text.slice(0, 80)}</span>
              <Badge look={mark.look}>{mark.label}</Badge>
            </Link>
          )}
        </li>
      ))}
    </ul>
  );
}

function ConversationRow({ conversation, badge }: { conversation: ListedConversation; badge?: ReactNode }): ReactNode {
  const title = titleOf(conversation);
  const client = useRejoin();
  const [, openId] = usePath().split(conversationPath(""));
  const { familyId } = conversation;
  const isOfOpen = useSyncExternalStore(client.updated.add, () =>
    Boolean(familyId && openId && client.conversation(openId).snapshot?.conversation.familyId === familyId),
  );
  return (
    <div
      className={clsx(
        "group flex items-center rounded-lg hover:bg-tint has-aria-[current]:bg-tint",
        isOfOpen && "bg-tint",
      )}
    >
      <Link href={conversationPath(conversation.id)} className={`${ROW} min-w-0 pr-0`} title={title}>
        <span className="flex min-w-0 flex-col py-1">
          <span className="truncate">{title}</span>
          <Whereabouts conversation={conversation} as="PlaceLabel" />
        </span>
        {Object.keys(conversation.members).length > 0 && (
          <Users aria-label="Shared" className="size-3.5 shrink-0 text-muted" />
        )}
        {conversation.disk && conversation.disk !== "present" && (
          <ArchiveX aria-label="Gone from disk" className="size-3.5 shrink-0 text-warn" />
        )}
        <span className="ml-auto flex shrink-0 items-center gap-1.5 empty:hidden">
          <Attention among={[conversation]} />
          {badge}
        </span>
      </Link>
      <ConversationMenu
        conversation={conversation}
        label={`Options for ${title}`}
        className="pointer-fine:opacity-0 group-focus-within:opacity-100 group-hover:opacity-100"
      />
    </div>
  );
}

export function ageOf({ updatedAt }: ListedConversation): string {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - Date.parse(updatedAt)) / DAY_MS);
  if (days <= 0) return "Today";
  if (days === 1) return "Yesterday";
  return days <= 7 ? "Previous 7 days" : "Earlier";
}
