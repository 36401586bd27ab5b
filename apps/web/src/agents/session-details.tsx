import { type Conversation, type SessionStatus, shortPath } from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { TranscriptBar } from "../transcripts/transcript-bar.tsx";
import { Button } from "../ui/button.tsx";
import { ErrorText, Note } from "../ui/notices.tsx";
import { Dialog } from "../ui/question.tsx";

interface SessionDetailsProps {
  conversation: Conversation;
  status: SessionStatus | undefined;
  onOpen(): void;
}

const PROCESS_STATES = {
  working: "The agent is working.",
  idle: "The agent is idle. Shut it down before you resume this in a terminal.",
};

/** Names the agent and its folder, and opens all that is known of its session. */
export function SessionDetails({ conversation, status, onOpen }: SessionDetailsProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const release = useAction("releaseAgentSession");
  const { id: conversationId, agent, source, workspace, sessionId } = conversation;
  const agentId = agent ?? source?.agent ?? "";
  const label = useRead("listCodingAgents").data?.agents.find(({ id }) => id === agentId)?.label ?? agentId;
  const facts = {
    Host: conversation.host,
    Folder: workspace,
    Session: sessionId ?? source?.sourceId,
    "On disk": status?.probe && `${status.probe.existence}. ${status.probe.detail}`,
  };
  const shutDown = status?.process === "idle" && (
    <Button disabled={release.isPending} onClick={() => release.mutate({ conversationId })}>
      Shut down
    </Button>
  );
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
        <Dialog title={label} onClose={() => setOpen(false)}>
          <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-2 text-sm">
            {Object.entries(facts)
              .filter(([, value]) => value)
              .map(([name, value]) => (
                <div key={name} className="contents">
                  <dt className="font-medium">{name}</dt>
                  <dd className="text-muted wrap-anywhere">{value}</dd>
                </div>
              ))}
          </dl>
          {status && !status.otherHost && (
            <Note action={shutDown}>
              {status.process ? PROCESS_STATES[status.process] : "The agent is not running. A prompt starts it."}
            </Note>
          )}
          <ErrorText error={release.error} />
          {source ? <TranscriptBar conversation={conversation} /> : <Note action={null}>It has no backup.</Note>}
          <Button className="self-end" onClick={() => setOpen(false)}>
            Close
          </Button>
        </Dialog>
      )}
    </>
  );
}
