import type { FileRestore } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { counted, formatTime } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { Note } from "../ui/notices.tsx";
import { RestoreFilesDialog } from "./restore-files-dialog.tsx";

interface FileRestoreNoteProps {
  conversationId: string;
  /** Hides the note once the conversation has had another turn, as it should be above the composer. */
  isOnlyIfCurrent?: boolean;
}

/** Tells of a conversation's latest restore, and offers to undo it. Its host remembers that, so every tab does. */
export function FileRestoreNote({ conversationId, isOnlyIfCurrent }: FileRestoreNoteProps): ReactNode {
  const { restore, isCurrent } = useRead("getLatestRestore", { conversationId }).data ?? {};
  const [reversing, setReversing] = useState<FileRestore | null>(null);
  const close = (): void => setReversing(null);
  return (
    <>
      {restore && (isCurrent || !isOnlyIfCurrent) && (
        <div role="status" className={isOnlyIfCurrent ? "column pb-2" : undefined}>
          <Note action={<Button onClick={() => setReversing(restore)}>{restore.isUndo ? "Redo" : "Undo"}</Button>}>
            {describe(restore)}
          </Note>
        </div>
      )}
      {reversing && (
        <RestoreFilesDialog
          conversationId={conversationId}
          undoes={reversing.id}
          title={reversing.isUndo ? "Restore the files again?" : "Put the files back as they were?"}
          onClose={close}
          onDone={close}
        />
      )}
    </>
  );
}

function describe({ at, files, isUndo, isFinished }: FileRestore): string {
  if (!isFinished) return `Restoring the files did not finish on ${formatTime(at)}. Only some may have changed.`;
  return `${isUndo ? "Put back" : "Restored"} ${counted(files, "file")} on ${formatTime(at)}.`;
}
