import type { Conversation, Obstacle } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import type { ReactNode } from "react";
import { useContinue } from "../chat/use-continue.ts";
import { MoveButton } from "../forks/move-dialog.tsx";
import { Button } from "../ui/button.tsx";
import { ErrorText, Note } from "../ui/notices.tsx";
import { InstallButton } from "./install-button.tsx";

interface ObstacleNoteProps {
  conversation: Conversation;
  agentId: string;
  obstacle: Obstacle;
  /** The turn that the obstacle stopped. It goes ahead once the obstacle is cleared. */
  turnId: string | undefined;
  onRecheck(): void;
}

/** Why the agent cannot take a prompt, and the way past that. */
export function ObstacleNote(props: ObstacleNoteProps): ReactNode {
  const { conversation, agentId, obstacle, turnId, onRecheck } = props;
  const conversationId = conversation.id;
  const { message, remedy } = obstacle;
  const mend = useAction(remedy === "seed" ? "reseedAgentSession" : "restoreAgentSession");
  const resume = useContinue();
  const goOn = (): void => (turnId ? resume.start({ conversationId, turnId }) : onRecheck());
  const isBusy = mend.isPending || resume.isPending;
  const actions = (
    <>
      <Button disabled={isBusy} onClick={goOn}>
        {turnId ? "Retry" : "Check again"}
      </Button>
      {remedy === "install" && <InstallButton agentId={agentId} hostId={conversation.hostId ?? undefined} />}
      {obstacle.reason === "workspace" && <MoveButton conversation={conversation} tone="primary" />}
      {(remedy === "restore" || remedy === "seed") && (
        // A promise and not `onSuccess`, which is not called once success has unmounted this note.
        <Button
          tone="primary"
          disabled={isBusy}
          onClick={() => mend.mutateAsync({ conversationId }).then(goOn, () => {})}
        >
          {remedy === "restore" ? "Restore and continue" : "Continue with a new agent"}
        </Button>
      )}
    </>
  );
  return (
    <>
      <ErrorText error={mend.error ?? resume.error} />
      <Note action={actions}>
        <span role="status" className="text-ink">
          {message}
        </span>
      </Note>
    </>
  );
}
