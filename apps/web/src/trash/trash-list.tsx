import { type Conversation, TRASH_DAYS } from "@rejoin/protocol";
import { useAction, useConversationList } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { Draft } from "../chat/draft.ts";
import { conversationPath, Link } from "../lib/navigation.tsx";
import { counted, formatTime, titleOf } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { daysLeft } from "./days-left.ts";
import { TrashButtons } from "./trash-buttons.tsx";
import { TRASH, useTakeOutOfTrash } from "./use-trash.ts";

/** What the person saw when they asked to empty the trash, newest first. */
interface Seen {
  conversations: Conversation[];
  hasMore: boolean;
}

export function TrashList(): ReactNode {
  const list = useConversationList(TRASH);
  const [emptying, setEmptying] = useState<Seen | null>(null);
  const conversations = list.data ?? [];
  return (
    <div className="mx-auto flex max-w-2xl flex-col gap-5 px-4 py-6">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-3">
        <Hint>
          {list.data?.length === 0 && "The trash is empty. "}
          What you delete is kept here for {TRASH_DAYS} days. Only you can see it.
        </Hint>
        {conversations.length > 0 && (
          <Button onClick={() => setEmptying({ conversations, hasMore: list.hasNextPage })}>Empty the trash</Button>
        )}
      </div>
      <ul aria-label="In the trash" className="divide-y rounded-xl border empty:hidden">
        {conversations.map((conversation) => (
          <TrashRow key={conversation.id} conversation={conversation} />
        ))}
      </ul>
      {list.isError && (
        <div role="alert" className="flex items-center justify-between gap-2 text-muted text-sm">
          {list.data ? "This list may be out of date." : "The trash could not be loaded."}
          <Button onClick={() => list.refetch()}>Try again</Button>
        </div>
      )}
      {list.hasNextPage && <Button onClick={() => list.fetchNextPage()}>Show more</Button>}
      {emptying && <EmptyDialog seen={emptying} onClose={() => setEmptying(null)} />}
    </div>
  );
}

function TrashRow({ conversation }: { conversation: Conversation }): ReactNode {
  const takeOut = useTakeOutOfTrash();
  const { id, trashedAt } = conversation;
  return (
    <li className="flex flex-wrap items-center gap-2 px-3.5 py-2.5">
      <div className="min-w-0 flex-1 basis-52">
        <Link href={conversationPath(id)} className="block truncate py-0.5 font-medium text-sm hover:underline">
          {titleOf(conversation)}
        </Link>
        {conversation.familyId && <p className="text-muted text-xs">{describeVersion(conversation)}</p>}
        <p className="text-muted text-xs first-letter:uppercase">{trashedAt && daysLeft(trashedAt)} left</p>
        <ErrorText error={takeOut.error} />
      </div>
      <div className="flex gap-2">
        <TrashButtons conversation={conversation} takeOut={takeOut} />
      </div>
    </li>
  );
}

/** Versions share their title. */
function describeVersion({ id, familyId, createdAt, messageCount }: Conversation): string {
  const which = id === familyId ? "The first version" : `A version from ${formatTime(createdAt)}`;
  return `${which}, with ${counted(messageCount, "message")}`;
}

function EmptyDialog({ seen: { conversations, hasMore }, onClose }: { seen: Seen; onClose(): void }): ReactNode {
  const emptying = useAction("emptyTrash");
  const onSuccess = (): void => {
    for (const { id } of conversations) new Draft(id).clear();
    onClose();
  };
  const empty = (): void => emptying.mutate({ until: conversations[0]?.trashedAt ?? undefined }, { onSuccess });
  const lastCopies = conversations.filter(({ disk }) => disk && disk !== "present").length;
  return (
    <Question
      title="Empty the trash?"
      verb="Delete for good"
      tone="danger"
      action={emptying}
      onConfirm={empty}
      onClose={onClose}
    >
      <p className="text-muted">
        {hasMore && "More than "}
        {counted(conversations.length, "conversation")} will be deleted, with any subagents and backups. This cannot be
        undone.
      </p>
      {lastCopies > 0 && (
        <p className="font-medium text-danger">
          Rejoin has the last copy of {counted(lastCopies, "conversation")} here.
        </p>
      )}
    </Question>
  );
}
