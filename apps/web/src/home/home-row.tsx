import { AGENT_NAMES, type ListedConversation, projectNameOf, type TranscriptAgent } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import type { ReactNode } from "react";
import { agentOf } from "../agents/agent-of.ts";
import { conversationPath, Link } from "../lib/navigation.tsx";
import { useSession } from "../lib/session.ts";
import { projectLabels, titleOf } from "../lib/words.ts";
import { TimeAgo } from "../ui/time-ago.tsx";

/** The title's link is stretched over the whole row. A control in the row needs the class `relative` to stand above it. */
export function HomeRow({
  conversation,
  children,
}: {
  conversation: ListedConversation;
  children: ReactNode;
}): ReactNode {
  const { id, host, updatedAt } = conversation;
  const project = projectNameOf(conversation);
  const about = [useAgentLabel(agentOf(conversation)), project && projectLabels([project])[0], host];
  return (
    <li className="relative flex flex-col gap-1.5 px-4 py-3 text-sm has-[>div>a:hover]:bg-tint/40">
      <div>
        <Link
          href={conversationPath(id)}
          className="block truncate font-medium text-[0.9375rem] after:absolute after:inset-0"
        >
          {titleOf(conversation)}
        </Link>
        <p className="flex justify-between gap-3 text-muted text-xs">
          <span className="truncate">{about.filter(Boolean).join(" · ")}</span>
          <span className="shrink-0">
            <TimeAgo time={updatedAt} />
          </span>
        </p>
      </div>
      {children}
    </li>
  );
}

function useAgentLabel(agentId: string | undefined): string | undefined {
  const chat = useRead("listAgents").data?.agents ?? [];
  const coding = useRead("listCodingAgents", useSession()?.isOwner ? {} : null).data?.agents ?? [];
  const listed = [...chat, ...coding].find(({ id }) => id === agentId);
  return listed?.label ?? AGENT_NAMES[agentId as TranscriptAgent] ?? agentId;
}
