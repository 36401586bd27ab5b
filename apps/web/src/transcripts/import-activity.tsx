import { formatSize } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import type { ReactNode } from "react";
import { Link } from "../lib/navigation.tsx";
import { counted } from "../lib/words.ts";

/** Fewer messages than this are indexed before anyone could miss them. */
const NOTICEABLE_BACKLOG = 200;

/** Long imports, the search index behind them, and history that has just been lost. It shows nothing while all is quiet. */
export function ImportActivity(): ReactNode {
  const { importers = [], unindexed = 0, newlyLost = 0 } = useRead("getImportStatus").data ?? {};
  const failedCount = importers.reduce((sum, importer) => sum + importer.failedCount, 0);
  return (
    <div className="flex flex-col gap-2 border-t px-4.5 py-3 text-muted text-xs tabular-nums empty:hidden">
      {importers.map(
        ({ host, progress }) =>
          progress && (
            <label key={host} className="flex flex-col gap-1.5">
              <span className="truncate">
                Backing up {progress.filesDone} of {counted(progress.filesTotal, "file")},{" "}
                {formatSize(progress.bytesTotal)}
              </span>
              <progress
                max={progress.bytesTotal}
                value={progress.bytesDone}
                className="h-1 w-full overflow-hidden rounded-full [&::-moz-progress-bar]:bg-accent [&::-webkit-progress-bar]:bg-line [&::-webkit-progress-value]:bg-accent"
              />
            </label>
          ),
      )}
      {unindexed > NOTICEABLE_BACKLOG && <p>Indexing for search: {unindexed.toLocaleString("en")} to go</p>}
      {newlyLost > 0 && (
        <Link href="/gone" className="font-medium text-warn underline">
          {counted(newlyLost, "conversation")} lost history on disk. Rejoin has kept it.
        </Link>
      )}
      {failedCount > 0 && (
        <Link href="/settings" className="text-danger underline">
          {counted(failedCount, "file")} could not be imported
        </Link>
      )}
    </div>
  );
}
