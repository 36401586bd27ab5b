import { AGENT_NAMES, RejoinError, type Repair, type Transcript } from "@rejoin/protocol";
import { type ReactNode, useEffect } from "react";
import { counted } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { useFileAction } from "./use-file-action.ts";

const MAX_LISTED_MENDS = 5;

interface RepairDialogProps {
  transcript: Transcript;
  /** Sends the prompt that is waiting for the repair. */
  onSend?(): void;
  onClose(): void;
}

export function RepairDialog({ transcript, onSend, onClose }: RepairDialogProps): ReactNode {
  const { conversationId: id } = transcript;
  const { data: plan, error: planError, mutate: look } = useFileAction("repairTranscript");
  const repair = useFileAction("repairTranscript");
  useEffect(() => look({ id, dryRun: true }), [look, id]);

  const outcome = repair.data ?? (plan?.mends.length === 0 ? plan : undefined);
  if (outcome) return <Outcome transcript={transcript} repair={outcome} onSend={onSend} onClose={onClose} />;
  if (!plan) {
    return (
      <Dialog title="Repair this session?" onClose={onClose}>
        {planError ? (
          <ErrorText error={planError} />
        ) : (
          <p role="status" className="text-muted">
            Reading its file…
          </p>
        )}
        {planError instanceof RejoinError && planError.reason === "absent" && (
          <Hint>
            On the machine that has it, run{" "}
            <code className="text-[0.9em] text-ink wrap-anywhere">rejoin transcript repair {id}</code>
          </Hint>
        )}
        <Button className="self-end" onClick={onClose}>
          Cancel
        </Button>
      </Dialog>
    );
  }
  const lookAgainIfChanged = (error: Error): void =>
    void (error instanceof RejoinError && error.reason === "changed" && look({ id, dryRun: true }));
  return (
    <Question
      title="Repair this session?"
      verb="Repair"
      tone="primary"
      action={repair}
      onConfirm={() => repair.mutate({ id, fingerprint: plan.fingerprint }, { onError: lookAgainIfChanged })}
      onClose={onClose}
    >
      <ul className="flex flex-col gap-3 text-sm">
        {plan.mends.slice(0, MAX_LISTED_MENDS).map(({ kind, line, detail, change }) => (
          <li key={`${kind} ${line} ${detail}`}>
            <p className="text-muted">{detail}</p>
            <p className="font-medium">{change}</p>
          </li>
        ))}
        {plan.mends.length > MAX_LISTED_MENDS && (
          <li className="text-muted">And {counted(plan.mends.length - MAX_LISTED_MENDS, "more change")}.</li>
        )}
      </ul>
      <Hint>
        Nothing else changes in <span className="wrap-anywhere">{plan.path}</span>, on {transcript.restoreHost}. It is
        kept under Saved copies first, so this can be undone.
      </Hint>
    </Question>
  );
}

function Outcome({ transcript, repair, onSend, onClose }: RepairDialogProps & { repair: Repair }): ReactNode {
  const { conversationId: id, agent } = transcript;
  const { root, original, size } = repair;
  const undo = useFileAction("undoRepair");
  const finish = (): void => {
    onSend?.();
    onClose();
  };
  return (
    <Dialog title={original === null ? "Nothing needs repair" : "Repaired"} onClose={onClose}>
      <p className="text-muted">
        {AGENT_NAMES[agent]} can resume this session.
        {original !== null && ` The file as it was is kept under Saved copies, as copy ${original}.`}
      </p>
      <ErrorText error={undo.error} />
      <div className="flex justify-end gap-2">
        {original !== null && (
          <Button
            disabled={undo.isPending}
            onClick={() => undo.mutate({ id, root, original, size }, { onSuccess: onClose })}
          >
            Undo
          </Button>
        )}
        <Button tone="primary" disabled={undo.isPending} onClick={finish}>
          {onSend ? "Send the prompt" : "Done"}
        </Button>
      </div>
    </Dialog>
  );
}
