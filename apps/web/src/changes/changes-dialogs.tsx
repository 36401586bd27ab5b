import type { ChangeTotals, Conversation } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { counted } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { ChangedFileView } from "./changed-file.tsx";
import { FileRestoreNote } from "./file-restore-note.tsx";
import { FilesDialog } from "./files-dialog.tsx";
import { LineCounts } from "./line-counts.tsx";
import { LongList } from "./long-list.tsx";
import { RAN_ELSEWHERE, useRanElsewhere } from "./ran-elsewhere.ts";
import { ReadState } from "./read-state.tsx";
import { RestoreFilesDialog } from "./restore-files-dialog.tsx";

/** A list of no more files than this begins with their diffs open. */
const FEW_FILES = 3;

interface TurnChangesProps {
  conversationId: string;
  turnId: string;
  onClose(): void;
}

export function TurnChangesDialog({ onClose, ...turn }: TurnChangesProps): ReactNode {
  const read = useRead("getTurnChanges", turn);
  const [isRestoring, setRestoring] = useState(false);
  const ranElsewhere = useRanElsewhere(turn.conversationId, turn.turnId);
  const list = read.data;
  const buttons = (
    <>
      {!ranElsewhere && (
        <Button className="max-w-full shrink!" onClick={() => setRestoring(true)}>
          Restore the files to before this turn
        </Button>
      )}
      <Button onClick={onClose}>Close</Button>
    </>
  );
  return (
    <FilesDialog title="This turn's changes" isWide buttons={buttons} onClose={onClose}>
      {!list ? (
        <ReadState read={read} />
      ) : list.missing ? (
        <p className="wrap-anywhere">{list.missing}</p>
      ) : (
        <>
          <Totals totals={list.totals}>
            {list.isMixed && "Some of this may be your own work, or another turn's."}
          </Totals>
          {ranElsewhere && <p className="text-muted">{RAN_ELSEWHERE}</p>}
          <LongList files={list.files} total={list.totals.files}>
            {(file) => (
              <ChangedFileView {...turn} file={file} isOpenAtFirst={list.files.length <= FEW_FILES && !ranElsewhere} />
            )}
          </LongList>
        </>
      )}
      {isRestoring && (
        <RestoreFilesDialog
          {...turn}
          title="Restore the files to before this turn?"
          onClose={() => setRestoring(false)}
          onDone={onClose}
        />
      )}
    </FilesDialog>
  );
}

export function SumOfChangesDialog({
  conversation,
  onClose,
}: {
  conversation: Conversation;
  onClose(): void;
}): ReactNode {
  const conversationId = conversation.id;
  const read = useRead("sumChanges", { conversationId });
  const sum = read.data;
  const buttons = <Button onClick={onClose}>Close</Button>;
  return (
    <FilesDialog title="This conversation's changes" isWide buttons={buttons} onClose={onClose}>
      <FileRestoreNote conversationId={conversationId} />
      {!sum ? (
        <ReadState read={read} />
      ) : (
        <>
          <Totals totals={sum.totals}>
            Each turn's lines are added up.
            {sum.uncounted > 0 && ` The sum lacks some or all of ${counted(sum.uncounted, "turn")}.`}
          </Totals>
          <LongList files={sum.files} total={sum.totals.files}>
            {(file) => (
              <ChangedFileView {...{ conversationId, file }} turnId={file.lastTurnId} sinceTurnId={file.firstTurnId} />
            )}
          </LongList>
        </>
      )}
    </FilesDialog>
  );
}

function Totals({ totals, children }: { totals: ChangeTotals; children: ReactNode }): ReactNode {
  return (
    <div>
      <p>
        {counted(totals.files, "file")} changed <LineCounts {...totals} />
      </p>
      <p className="text-muted">{children}</p>
    </div>
  );
}
