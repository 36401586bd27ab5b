import { summaryOfProblems, type Transcript } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { useContinue } from "../chat/use-continue.ts";
import { Button } from "../ui/button.tsx";
import { ErrorText, Note } from "../ui/notices.tsx";
import { RepairDialog } from "./repair-dialog.tsx";

/** The server is holding prompts back because of the damage. */
export interface HeldPrompts {
  message: string;
  /** The turn that it has stopped already. */
  turnId: string | undefined;
}

/** What the agent would forget, and the ways past that. */
export function RepairOffer({ transcript, held }: { transcript: Transcript; held?: HeldPrompts }): ReactNode {
  const { conversationId, problems } = transcript;
  const [dialog, setDialog] = useState<{ turnId?: string } | null>(null);
  const accept = useAction("acceptSessionDamage");
  const resume = useContinue();
  const send = (turnId: string | undefined): void => void (turnId && resume.start({ conversationId, turnId }));
  const isBusy = accept.isPending || resume.isPending;
  const message = held?.message ?? (problems.length > 0 && summaryOfProblems(problems));
  const actions = (
    <>
      {held && (
        <Button
          disabled={isBusy}
          onClick={() => accept.mutate({ conversationId }, { onSuccess: () => send(held.turnId) })}
        >
          {held.turnId ? "Send anyway" : "Go on without"}
        </Button>
      )}
      <Button tone={held ? "primary" : "plain"} disabled={isBusy} onClick={() => setDialog({ turnId: held?.turnId })}>
        Repair
      </Button>
    </>
  );
  return (
    <>
      <ErrorText error={accept.error ?? resume.error} />
      {message && (
        <Note action={actions}>
          <span role="status" className="text-warn">
            {message}
          </span>
        </Note>
      )}
      {dialog && (
        <RepairDialog
          transcript={transcript}
          onSend={dialog.turnId ? () => send(dialog.turnId) : undefined}
          onClose={() => setDialog(null)}
        />
      )}
    </>
  );
}
