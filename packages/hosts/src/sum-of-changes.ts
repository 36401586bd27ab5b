import { type RouteReply, totalsOf } from "@rejoin/protocol";
import type { ChangingTurn } from "@rejoin/store";

type Sum = RouteReply<"sumChanges">;
type SummedFile = Sum["files"][number];

/** Follows each file through renames. One that was added and then deleted drops out. */
export function sumOfChanges(turns: ChangingTurn[]): Sum {
  const byPath = new Map<string, SummedFile>();
  for (const { id, changeDetails } of turns) {
    for (const file of changeDetails?.files ?? []) {
      const earlierPath = file.oldPath ?? file.path;
      const latest = { ...file, firstTurnId: id, lastTurnId: id };
      const earlier = byPath.get(earlierPath);
      byPath.delete(earlierPath);
      const summed = earlier ? joined(earlier, latest) : latest;
      if (summed) byPath.set(summed.path, summed);
    }
  }
  const files = [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  const uncounted = turns.filter(
    ({ status, changes, changeDetails }) =>
      status !== "running" && changes?.totals?.files !== (changeDetails?.files.length ?? 0),
  );
  return { files, totals: totalsOf(files), uncounted: uncounted.length };
}

function joined(earlier: SummedFile, latest: SummedFile): SummedFile | null {
  const sum = {
    ...latest,
    oldPath: undefined,
    firstTurnId: earlier.firstTurnId,
    added: earlier.added + latest.added,
    removed: earlier.removed + latest.removed,
  };
  const firstPath = earlier.oldPath ?? earlier.path;
  if (earlier.change === "added") return latest.change === "deleted" ? null : { ...sum, change: "added" };
  if (latest.change === "deleted") return { ...sum, path: firstPath };
  return firstPath === latest.path ? { ...sum, change: "modified" } : { ...sum, change: "renamed", oldPath: firstPath };
}
