import type { MessageData } from "@rejoin/protocol";
import { structuredPatch } from "diff";
import { type ReactNode, useMemo } from "react";
import { type Hunk, NumberedLines } from "../changes/numbered-lines.tsx";
import { LONG_TEXT_LENGTH } from "../messages/plain-text.tsx";
import { Value } from "../messages/value.tsx";

/** Comparing two very different files takes quadratic time. */
const MAX_CHANGED_LINES = 3000;
/** As Claude Code and opencode number what they read. */
const LINE_NUMBER = /^ *(\d+)(?:→|\t|[|:](?: |$))/;

const linesOf = (sign: string, text: string): string[] =>
  text
    ? text
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => sign + line)
    : [];

function PathCaption({ path }: { path: string }): ReactNode {
  return <p className="font-mono text-muted text-xs wrap-anywhere">{path}</p>;
}

export function DiffView({ path, oldText, newText, excerpt, firstLine }: MessageData<"diff">): ReactNode {
  const hunks = useMemo(
    () => compare(oldText ?? "", newText ?? "", (firstLine ?? 1) - 1),
    [oldText, newText, firstLine],
  );
  return (
    <>
      <PathCaption path={path} />
      {hunks.length === 0 ? (
        <p className="text-muted">No changed lines are recorded.</p>
      ) : (
        <NumberedLines {...{ hunks, path }} isNumbered={!excerpt || firstLine !== undefined} className="max-h-96" />
      )}
    </>
  );
}

/** Texts that differ too much to compare are both shown whole. */
function compare(oldText: string, newText: string, linesAbove: number): Hunk[] {
  const patch = structuredPatch("", "", oldText, newText, "", "", { context: 3, maxEditLength: MAX_CHANGED_LINES });
  const hunks = patch?.hunks ?? [
    { oldStart: 1, newStart: 1, lines: [...linesOf("-", oldText), ...linesOf("+", newText)] },
  ];
  return hunks.map(({ oldStart, newStart, lines }) => ({
    oldStart: oldStart + linesAbove,
    newStart: newStart + linesAbove,
    lines,
  }));
}

/** `firstLine` is for an output whose lines have no numbers. */
export function FileView({ path, output, firstLine }: { path: string; output: string; firstLine: number }): ReactNode {
  const { hunks, remarks } = useMemo(() => readLines(output, firstLine), [output, firstLine]);
  return (
    <>
      <PathCaption path={path} />
      {output.length > LONG_TEXT_LENGTH ? (
        <Value value={output} />
      ) : (
        <>
          {output && <NumberedLines {...{ hunks, path }} className="max-h-96" />}
          <Value value={remarks} />
        </>
      )}
    </>
  );
}

/** What the agent was told beside the numbered lines, such as that there are more, is kept apart. */
function readLines(output: string, firstLine: number): { hunks: Hunk[]; remarks: string } {
  const lines = linesOf("", output.replace(/^`{3,}\w*\n(.*)\n`{3,}$/s, "$1"));
  const hunkAt = (start: number, texts: string[]): Hunk[] => [
    { oldStart: start, newStart: start, lines: texts.map((text) => ` ${text}`) },
  ];
  const from = lines.findIndex((line) => !line.startsWith("<"));
  const start = Number(LINE_NUMBER.exec(lines[from] ?? "")?.[1]);
  if (!start) return { hunks: hunkAt(Math.max(1, firstLine), lines), remarks: "" };
  const rest = lines.slice(from);
  const end = rest.findIndex((line, index) => Number(LINE_NUMBER.exec(line)?.[1]) !== start + index);
  const numbered = rest.splice(0, end < 0 ? rest.length : end).map((line) => line.replace(LINE_NUMBER, ""));
  return { hunks: hunkAt(start, numbered), remarks: rest.join("\n").trim() };
}
