import type { Obstacle } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { ErrorText, Note } from "../ui/notices.tsx";
import { InstallButton } from "./install-button.tsx";

interface ObstacleNoteProps {
  conversationId: string;
  agentId: string;
  hostId: string | undefined;
  obstacle: Obstacle;
  /** The turn that it stopped, which goes ahead once it is cleared. */
  turnId: string | undefined;
  onRecheck(): void;
}

/** Why the agent cannot take a prompt, and the way past that. */
export function ObstacleNote(props: ObstacleNoteProps): ReactNode {
  const { conversationId, agentId, hostId, obstacle, turnId, onRecheck } = props;
  const { message, remedy } = obstacle;
  const mend = useAction(remedy === "seed" ? "reseedAgentSession" : "restoreAgentSession");
  const resume = useAction("continueTurn");
  const goOn = (): void => (turnId ? resume.mutate({ conversationId, turnId }) : onRecheck());
  const isBusy = mend.isPending || resume.isPending;
  const actions = (
    <>
      <Button disabled={isBusy} onClick={goOn}>
        {turnId ? "Retry" : "Check again"}
      </Button>
      {remedy === "install" && <InstallButton agentId={agentId} hostId={hostId} />}
      {(remedy === "restore" || remedy === "seed") && (
        // Awaited, since this note is gone by the time that it has succeeded.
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
