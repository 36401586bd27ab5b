import type { Conversation, Probe, SessionView } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import type { ReactNode } from "react";
import { TranscriptBar } from "../transcripts/transcript-bar.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Facts } from "../ui/facts.tsx";
import { ErrorText, Note } from "../ui/notices.tsx";
import { describeContext, describeCost } from "./context-gauge.tsx";
import type { Spending } from "./spending.ts";

interface SessionDialogProps {
  label: string;
  conversation: Conversation;
  status: SessionView | undefined;
  spending: Spending;
  onClose(): void;
}

const PROCESS_STATES = {
  working: "The agent is working.",
  background: "The agent has a command running in the background. Shutting it down ends that too.",
  idle: "The agent is idle. Shut it down before you resume this in a terminal.",
};

function describeMemory({ existence, detail }: Probe): string {
  if (existence === "present") return "The agent still has its own record of this conversation.";
  return `${existence === "absent" ? "The agent no longer has" : "Rejoin cannot tell whether the agent has"} its own record of this conversation. ${detail}`;
}

export function SessionDialog({ label, conversation, status, spending, onClose }: SessionDialogProps): ReactNode {
  const release = useAction("releaseAgentSession");
  const { id: conversationId, source, workspace, sessionId } = conversation;
  const facts = {
    Machine: conversation.host,
    Folder: workspace,
    Model: spending.model,
    Context: spending.context && describeContext(spending.context),
    Cost: spending.cost && `${describeCost(spending.cost)} so far, by the agent's own count`,
    Session: sessionId ?? source?.sourceId,
    Memory: status?.probe && describeMemory(status.probe),
  };
  const shutDown = status?.process && status.process !== "working" && (
    <Button disabled={release.isPending} onClick={() => release.mutate({ conversationId })}>
      Shut down
    </Button>
  );
  return (
    <Dialog title={label} onClose={onClose}>
      <Facts facts={facts} />
      {status && !status.otherHost && (
        <Note action={shutDown}>
          {status.process ? PROCESS_STATES[status.process] : "The agent is not running. A prompt starts it."}
        </Note>
      )}
      {status?.otherHost && <Note action={null}>{status.otherHost} is not connected, so no more is known.</Note>}
      <ErrorText error={release.error} />
      {source ? <TranscriptBar conversation={conversation} /> : <Note action={null}>It has no backup.</Note>}
      <Button className="self-end" onClick={onClose}>
        Close
      </Button>
    </Dialog>
  );
}
