import type { Transcript } from "@rejoin/protocol";
import { CornerDownRight } from "lucide-react";
import { createContext, type ReactNode, useContext } from "react";
import { conversationPath, Link } from "../lib/navigation.tsx";
import { titleOf } from "../lib/words.ts";

/** The subagents of the conversation that is on screen. */
export const Subagents = createContext<Transcript["subagents"] | undefined>(undefined);

/** To all of the conversation's subagents, or to those that one tool call started. */
export function SubagentLinks({ named }: { named?: string }): ReactNode {
  const subagents = useContext(Subagents)?.filter(({ sourceId }) => !named || sourceId.split("/").includes(named));
  return subagents?.map((subagent) => (
    <Link
      key={subagent.id}
      href={conversationPath(subagent.id)}
      className="flex min-h-8 w-fit max-w-full items-center gap-2 text-accent text-sm pointer-coarse:min-h-11 hover:underline"
    >
      <CornerDownRight aria-label="Subagent" className="size-4 shrink-0" />
      <span className="truncate">{titleOf(subagent)}</span>
    </Link>
  ));
}
