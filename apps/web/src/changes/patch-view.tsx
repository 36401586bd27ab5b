import { clsx } from "clsx";
import { type ReactNode, useMemo } from "react";
import { Code } from "../markdown/code-block.tsx";
import { SCROLLABLE } from "../ui/scrollable.ts";

/** Colouring the syntax of a longer one would stall the page. */
const MAX_HIGHLIGHTED_LENGTH = 50_000;

const TINTS: Record<string, string> = { "+": "bg-added/10", "-": "bg-danger/10", "@": "text-muted" };

/** Neighbouring lines with one sign. They share an element, so that a whole new file is only one. */
interface Run {
  sign: string;
  lines: string[];
}

/** A unified diff's hunks, with the syntax that the file's ending suggests. */
export function PatchView({ patch, path }: { patch: string; path: string }): ReactNode {
  const runs = useMemo(() => toRuns(patch), [patch]);
  const language = patch.length <= MAX_HIGHLIGHTED_LENGTH && path.split(/[./]/).at(-1)?.toLowerCase();
  return (
    <pre {...SCROLLABLE} dir="ltr" className="grid overflow-x-auto rounded-lg bg-panel py-2 text-[0.8125rem]">
      {runs.map(({ sign, lines }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place.
        <span key={index} className={clsx("flex gap-2 px-2", TINTS[sign])}>
          <span className="select-none text-muted">{lines.map(() => sign).join("\n")}</span>
          <code>
            {language && sign !== "@" ? <Code source={lines.join("\n")} language={language} /> : lines.join("\n")}
          </code>
        </span>
      ))}
    </pre>
  );
}

function toRuns(patch: string): Run[] {
  const runs: Run[] = [];
  for (const line of patch.split(/\r?\n/)) {
    const sign = line.charAt(0);
    if (sign === "" || sign === "\\") continue;
    const text = sign === "@" ? `line ${Math.max(1, Number(/\+(\d+)/.exec(line)?.[1] ?? 1))}` : line.slice(1);
    const last = runs.at(-1);
    if (last?.sign === sign) last.lines.push(text);
    else runs.push({ sign, lines: [text] });
  }
  return runs;
}
