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

export function DiffLines({ path, oldText, newText, excerpt }: MessageData<"diff">): ReactNode {
  const lines = useMemo(() => {
    const options = { context: 3, maxEditLength: MAX_CHANGED_LINES };
    return structuredPatch(path, path, oldText ?? "", newText ?? "", "", "", options)
      ?.hunks.flatMap((hunk, index) => [
        ...(excerpt ? (index ? ["@@"] : []) : [`@@ line ${hunk.newStart}`]),
        ...hunk.lines,
      ])
      .filter((line) => !line.startsWith("\\"));
  }, [path, oldText, newText, excerpt]);

  if (lines?.length === 0) return <p className="text-muted">No lines are recorded.</p>;
  if (!lines) return <p className="text-muted">Over {MAX_CHANGED_LINES} lines changed, which is too many to show.</p>;
  return (
    <pre {...SCROLLABLE} className="grid max-h-96 overflow-auto rounded-lg bg-panel py-2 text-[0.8125rem]">
      {lines.map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place.
        <span key={index} className={clsx("px-3", COLOURS[line.charAt(0)])}>
          {line}
        </span>
      ))}
    </pre>
  );
}
