import { AGENT_NAMES, RejoinError, type Transcript } from "@rejoin/protocol";
import { type ReactNode, useState } from "react";
import { counted } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Hint } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { Radios } from "../ui/radios.tsx";
import { ResumeCommand } from "./resume-command.tsx";
import { useFileAction } from "./use-file-action.ts";

interface RestoreTranscriptDialogProps {
  transcript: Transcript;
  /** By default, the revision that the conversation shows. */
  revision?: number;
  onClose(): void;
}

export function RestoreTranscriptDialog({ transcript, revision, onClose }: RestoreTranscriptDialogProps): ReactNode {
  const { conversationId: id, agent, restoreHost, restoreRoots } = transcript;
  const [root, setRoot] = useState(restoreRoots[0]);
  const restore = useFileAction("restoreTranscript");
  const { data, error } = restore;
  const isJoin = revision === undefined && transcript.revisions.filter(({ shown }) => shown).length > 1;
  const named = transcript.revisions.find(({ number }) => number === revision);
  // It has a path of its own, so the file that is shown stays where it is.
  const isBeside = transcript.disk === "present" && transcript.places.some((place) => place.revision === revision);
  const inTheWay = error instanceof RejoinError && error.reason === "differs" ? error : null;

  if (data) {
    const [first, ...others] = data.files;
    return (
      <Dialog
        title={data.files.every(({ outcome }) => outcome === "unchanged") ? "It was already there" : "Restored"}
        onClose={onClose}
      >
        <p className="text-muted text-sm wrap-anywhere">
          {first?.path}
          {others.length > 0 && `, and ${counted(others.length, "more file")} with it`}
        </p>
        <ResumeCommand command={named?.resumeCommand ?? transcript.resumeCommand} />
        <Button tone="primary" className="self-end" onClick={onClose}>
          Done
        </Button>
      </Dialog>
    );
  }
  const what = revision ? `copy ${revision}` : "this transcript";
  return (
    <Question
      title={inTheWay ? "Replace what is there?" : isJoin ? "Join the old turns to the new?" : `Restore ${what}?`}
      verb={inTheWay ? "Replace" : "Restore"}
      tone={inTheWay ? "danger" : "primary"}
      action={{ isPending: restore.isPending, error: inTheWay ? null : error }}
      onConfirm={() => restore.mutate({ id, revision, root, replace: isJoin || inTheWay !== null })}
      onClose={onClose}
    >
      {inTheWay ? (
        <p className="text-muted wrap-anywhere">{inTheWay.message} Rejoin will save a copy of it first.</p>
      ) : (
        <>
          <p className="text-muted">
            {isJoin
              ? "The file lost its earlier turns, and then went on. Rejoin saves a copy of it, and all the turns are written as one file"
              : "It is written back, byte for byte"}
            , where {AGENT_NAMES[agent]} will find it:
          </p>
          <Radios label="Folder" choices={restoreRoots.map((dir) => [dir, dir])} chosen={root} onChoose={setRoot} />
          {named && !isBeside && transcript.revisions.length > 1 && (
            <p className="text-warn">
              Turns that only another copy has will leave the conversation. That copy stays under Saved copies.
            </p>
          )}
          <Hint>
            That is on {restoreHost}. To restore it on another machine, run{" "}
            <code className="text-[0.9em] text-ink wrap-anywhere">
              rejoin transcript restore {id}
              {revision && ` --revision ${revision}`}
              {isJoin && " --replace"}
            </code>
          </Hint>
        </>
      )}
    </Question>
  );
}
