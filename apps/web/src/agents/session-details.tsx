import { type Conversation, type SessionView, shortPath } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { extras } from "../shell/load-extras.ts";
import { Deferred } from "../ui/deferred.tsx";
import { agentOf } from "./agent-of.ts";
import type { Spending } from "./spending.ts";

interface SessionDetailsProps {
  conversation: Conversation;
  status: SessionView | undefined;
  spending: Spending;
  onOpen(): void;
}

/** Names the agent and its folder, and opens all that is known of its session. */
export function SessionDetails({ conversation, status, spending, onOpen }: SessionDetailsProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { workspace } = conversation;
  const agentId = agentOf(conversation) ?? "";
  const label = useRead("listCodingAgents").data?.agents.find(({ id }) => id === agentId)?.label ?? agentId;
  const close = (): void => setOpen(false);
  return (
    <>
      <button
        type="button"
        aria-haspopup="dialog"
        className="min-h-8 max-w-full truncate hover:text-ink pointer-coarse:min-h-11"
        onClick={() => {
          setOpen(true);
          onOpen();
        }}
      >
        {workspace ? `${label} in ${shortPath(workspace)}` : label}
      </button>
      {isOpen && (
        <Deferred name={label} code={extras} onClose={close}>
          {({ SessionDialog }) => <SessionDialog {...{ label, conversation, status, spending }} onClose={close} />}
        </Deferred>
      )}
    </>
  );
}
