import type { Conversation } from "@rejoin/protocol";
import { useConversationList } from "@rejoin/react";
import { ChevronLeft, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { IconButton } from "../ui/button.tsx";

/** Steps through the versions of a conversation, oldest first. */
export function VersionBar({ conversation, familyId }: { conversation: Conversation; familyId: string }): ReactNode {
  const listed = useConversationList({ familyId, limit: 200 }).data ?? [];
  const versions = listed.toSorted(
    (a, b) => Number(a.id !== familyId) - Number(b.id !== familyId) || a.createdAt.localeCompare(b.createdAt),
  );
  const index = versions.findIndex(({ id }) => id === conversation.id);
  if (index < 0 || versions.length < 2) return null;
  const stepTo = (version: Conversation | undefined): { disabled: boolean; onClick(): void } => ({
    disabled: !version,
    onClick: () => version && navigate(conversationPath(version.id)),
  });
  const source = versions.find(({ id }) => id === conversation.forkedFrom?.conversationId);
  return (
    <nav
      aria-label="Versions"
      className="flex shrink-0 items-center justify-center gap-1 border-b bg-panel px-2 text-muted text-xs short:hidden"
    >
      <IconButton icon={ChevronLeft} label="Earlier version" {...stepTo(versions[index - 1])} />
      <span className="text-center leading-tight">
        Version {index + 1} of {versions.length}
        {source && `, ${relationOf(conversation, source)} version ${versions.indexOf(source) + 1}`}
      </span>
      <IconButton icon={ChevronRight} label="Later version" {...stepTo(versions[index + 1])} />
    </nav>
  );
}

function relationOf(fork: Conversation, source: Conversation): string {
  if (fork.forkedFrom?.before) return "gone back from";
  return (fork.workspace !== source.workspace && fork.agent === (source.agent ?? source.source?.agent)) ||
    (source.hostId && fork.hostId !== source.hostId)
    ? "moved from"
    : "handed over from";
}
