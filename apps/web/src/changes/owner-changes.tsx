import type { ReactNode } from "react";
import { useOnDemand } from "../lib/on-demand.ts";
import { extras } from "../shell/load-extras.ts";
import { Deferred } from "../ui/deferred.tsx";

interface OwnerChangesProps {
  conversationId: string;
  /** The turn whose changes are open. */
  turnId: string | null;
  onClose(): void;
}

/** Outside the transcript, whose rows are unmounted as they scroll out of sight. */
export function OwnerChanges({ conversationId, turnId, onClose }: OwnerChangesProps): ReactNode {
  const code = useOnDemand(extras, false);
  return (
    <>
      {code.status === "loaded" && <code.value.FileRestoreNote conversationId={conversationId} isOnlyIfCurrent />}
      {turnId && (
        <Deferred name="The list of changes" code={extras} onClose={onClose}>
          {({ TurnChangesDialog }) => <TurnChangesDialog {...{ conversationId, turnId, onClose }} />}
        </Deferred>
      )}
    </>
  );
}
