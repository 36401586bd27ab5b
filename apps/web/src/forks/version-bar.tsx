import type { Conversation } from "@rejoin/protocol";
import { useConversationList } from "@rejoin/react";
import { ChevronLeft, ChevronRight } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { agentOf } from "../agents/agent-of.ts";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { IconButton } from "../ui/button.tsx";

type Direction = "earlier" | "later";
const OPPOSITE = { earlier: "later", later: "earlier" } as const;

/** Each version has a screen of its own. After a step by keyboard, this names the new screen's button to focus. */
let focusAfterStep: { conversationId: string; direction: Direction } | null = null;

/** Steps through the versions of a conversation, oldest first. */
export function VersionBar({ conversation, familyId }: { conversation: Conversation; familyId: string }): ReactNode {
  const listed = useConversationList({ familyId, limit: 200 }).data ?? [];
  const versions = listed.toSorted(
    (a, b) => Number(a.id !== familyId) - Number(b.id !== familyId) || a.createdAt.localeCompare(b.createdAt),
  );
  const index = versions.findIndex(({ id }) => id === conversation.id);
  if (index < 0 || versions.length < 2) return null;
  const stepTo = (direction: Direction): ComponentProps<"button"> => {
    const step = direction === "later" ? 1 : -1;
    const version = versions[index + step];
    return {
      disabled: !version,
      ref(button) {
        if (!button || focusAfterStep?.conversationId !== conversation.id) return;
        if (focusAfterStep.direction !== direction) return;
        focusAfterStep = null;
        button.focus();
      },
      onClick({ detail: clicks }) {
        if (!version) return;
        // At either end this button is disabled, so the other one takes the focus.
        const next = versions[index + 2 * step] ? direction : OPPOSITE[direction];
        focusAfterStep = clicks === 0 ? { conversationId: version.id, direction: next } : null;
        navigate(conversationPath(version.id));
      },
    };
  };
  const source = versions.find(({ id }) => id === conversation.forkedFrom?.conversationId);
  return (
    <nav
      aria-label="Versions"
      data-keeps-focus
      className="flex shrink-0 items-center justify-center gap-1 border-b bg-panel px-2 text-muted text-xs short:hidden"
    >
      <IconButton icon={ChevronLeft} label="Earlier version" {...stepTo("earlier")} />
      <span className="text-center leading-tight">
        Version {index + 1} of {versions.length}
        {source && `, ${relationOf(conversation, source)} version ${versions.indexOf(source) + 1}`}
      </span>
      <IconButton icon={ChevronRight} label="Later version" {...stepTo("later")} />
    </nav>
  );
}

function relationOf(fork: Conversation, source: Conversation): string {
  if (fork.forkedFrom?.before) return "gone back from";
  const hasOtherFolder = fork.workspace !== source.workspace && fork.agent === agentOf(source);
  const hasOtherMachine = source.hostId && fork.hostId !== source.hostId;
  return hasOtherFolder || hasOtherMachine ? "moved from" : "handed over from";
}
