import { clsx } from "clsx";
import { type ReactNode, useMemo } from "react";
import { Code } from "../markdown/code.tsx";
import { SCROLLABLE } from "../ui/scrollable.ts";

/** Colouring the syntax of more text than this would stall the page. */
const MAX_HIGHLIGHTED_LENGTH = 50_000;

const TINTS: Record<string, string> = { "+": "bg-added/10", "-": "bg-danger/10" };

/** Lines that follow one another in a file. Each begins with a diff's sign, or a space. */
export interface Hunk {
  oldStart: number;
  newStart: number;
  lines: string[];
}

/** Neighbouring lines with one sign. They share an element, so that a whole new file takes only one element. */
interface Block {
  sign: string;
  first: number;
  lines: string[];
  followsGap: boolean;
}

interface NumberedLinesProps {
  hunks: Hunk[];
  /** Its ending suggests the syntax. */
  path: string;
  /** False for a part of a file whose place in it is not known. */
  isNumbered?: boolean;
  className?: string;
}

/** A removed line has the number that it had, and any other the number that it has now. */
export function NumberedLines({ hunks, path, isNumbered = true, className }: NumberedLinesProps): ReactNode {
  const blocks = useMemo(() => hunks.flatMap(toBlocks), [hunks]);
  const length = hunks.reduce((sum, { lines }) => sum + lines.join().length, 0);
  const language = length <= MAX_HIGHLIGHTED_LENGTH ? path.split(/[./]/).at(-1)?.toLowerCase() : undefined;
  const digits = Math.max(
    ...hunks.map(({ oldStart, newStart, lines }) => `${Math.max(oldStart, newStart) + lines.length - 1}`.length),
  );
  const hasSigns = blocks.some(({ sign }) => sign !== " ");
  const gutterOf = ({ sign, first, lines }: Block): string =>
    lines
      .map((_, index) =>
        [isNumbered && `${first + index}`.padStart(digits), hasSigns && sign].filter(Boolean).join(" "),
      )
      .join("\n");
  return (
    <pre
      {...SCROLLABLE}
      dir="ltr"
      className={clsx("grid overflow-auto rounded-lg border bg-panel py-2 text-[0.8125rem]", className)}
    >
      {blocks.map((block, index) => (
        <span
          // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place.
          key={index}
          className={clsx("flex gap-3 px-3", TINTS[block.sign], block.followsGap && "mt-2 border-t border-dashed pt-2")}
        >
          <span className="select-none text-muted">{gutterOf(block)}</span>
          <code>
            <Code source={`${block.lines.join("\n")}\n`} language={language} />
          </code>
        </span>
      ))}
    </pre>
  );
}

function toBlocks({ oldStart, newStart, lines }: Hunk, place: number): Block[] {
  const blocks: Block[] = [];
  let [oldNumber, newNumber] = [oldStart, newStart];
  for (const line of lines) {
    const sign = line.charAt(0);
    if (sign === "" || sign === "\\") continue;
    const last = blocks.at(-1);
    const text = line.slice(1).replace(/\r$/, "");
    if (last?.sign === sign) last.lines.push(text);
    else
      blocks.push({ sign, first: sign === "-" ? oldNumber : newNumber, lines: [text], followsGap: !last && place > 0 });
    if (sign !== "+") oldNumber++;
    if (sign !== "-") newNumber++;
  }
  return blocks;
}
