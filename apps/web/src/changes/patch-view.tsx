import { type ReactNode, useMemo } from "react";
import { type Hunk, NumberedLines } from "./numbered-lines.tsx";

/** A unified diff's hunks. The last may be cut short. */
export function PatchView({ patch, path }: { patch: string; path: string }): ReactNode {
  const hunks = useMemo(() => hunksOf(patch), [patch]);
  return <NumberedLines hunks={hunks} path={path} />;
}

function hunksOf(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of patch.split("\n")) {
    const [, oldStart, newStart] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    if (newStart) hunks.push({ oldStart: Number(oldStart), newStart: Number(newStart), lines: [] });
    else hunks.at(-1)?.lines.push(line);
  }
  return hunks;
}
