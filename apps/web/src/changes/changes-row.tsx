import type { TurnChanges } from "@rejoin/protocol";
import { FileDiff } from "lucide-react";
import type { ReactNode } from "react";
import { counted } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { LineCounts } from "./line-counts.tsx";

/** Ends a coding turn. Only the owner is given `onOpen`. */
export function ChangesRow({ changes, onOpen }: { changes: TurnChanges; onOpen?(): void }): ReactNode {
  const { totals, missing, checkpointId } = changes;
  const summary = totals && (
    <>
      {counted(totals.files, "file")} changed <LineCounts {...totals} />
    </>
  );
  return (
    <div className="flex flex-wrap items-center gap-x-2 py-1.5 text-muted text-sm">
      {missing}
      {!onOpen ? (
        summary
      ) : checkpointId || totals ? (
        <Button onClick={onOpen}>
          <FileDiff className="size-4 text-muted" />
          {summary ?? "This turn's changes"}
        </Button>
      ) : (
        <Button tone="quiet" onClick={onOpen}>
          Details
        </Button>
      )}
    </div>
  );
}
