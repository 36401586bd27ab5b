import type { MessageData } from "@rejoin/protocol";
import { clsx } from "clsx";
import { structuredPatch } from "diff";
import { type ReactNode, useMemo } from "react";
import { SCROLLABLE } from "../ui/scrollable.ts";

/** Comparing two very different files takes quadratic time. */
const MAX_CHANGED_LINES = 3000;

const COLOURS: Record<string, string> = {
  "+": "bg-added/10 text-added",
  "-": "bg-danger/10 text-danger",
  "@": "text-muted",
};

export function DiffLines({ oldText, newText, excerpt, firstLine = excerpt ? 0 : 1 }: MessageData<"diff">): ReactNode {
  const runs = useMemo(() => toRuns(linesOf(oldText ?? "", newText ?? "", firstLine)), [oldText, newText, firstLine]);
  if (runs.length === 0) return <p className="text-muted">No changed lines are recorded.</p>;
  return (
    <pre {...SCROLLABLE} className="grid max-h-96 overflow-auto rounded-lg bg-panel py-2 text-[0.8125rem]">
      {runs.map((run, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place.
        <span key={index} className={clsx("px-3", COLOURS[run.charAt(0)])}>
          {run}
        </span>
      ))}
    </pre>
  );
}

/** With a `firstLine` of 0, there are no numbers. Texts that differ too much to compare are both shown whole. */
function linesOf(oldText: string, newText: string, firstLine: number): string[] {
  const patch = structuredPatch("", "", oldText, newText, "", "", { context: 3, maxEditLength: MAX_CHANGED_LINES });
  if (!patch) return [...marked("-", oldText), ...marked("+", newText)];
  return patch.hunks
    .flatMap((hunk, index) => [
      ...(firstLine ? [`@@ line ${firstLine + hunk.newStart - 1}`] : index ? ["@@"] : []),
      ...hunk.lines,
    ])
    .filter((line) => !line.startsWith("\\"));
}

const marked = (mark: string, text: string): string[] =>
  text
    ? text
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => mark + line)
    : [];

/** Neighbours of one colour share an element, so that a whole new file is only one. */
function toRuns(lines: string[]): string[] {
  const runs: string[] = [];
  for (const [index, line] of lines.entries()) {
    if (line[0] === lines[index - 1]?.[0]) runs[runs.length - 1] += `\n${line}`;
    else runs.push(line);
  }
  return runs;
}
