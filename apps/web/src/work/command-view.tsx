import Anser from "anser";
import { clsx } from "clsx";
import { memo, type ReactNode } from "react";
import { LONG_TEXT_LENGTH, PlainText } from "../messages/plain-text.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { SCROLLABLE } from "../ui/scrollable.ts";
import { asPrinted, withoutEscapes } from "./terminal-text.ts";

/** By which of red, green and blue are strong in each. */
const COLOURS: Record<string, string> = {
  "100": "text-danger",
  "010": "text-added",
  "110": "text-warn",
  "001": "text-(--code-blue)",
  "101": "text-(--code-magenta)",
  "011": "text-accent",
};

/** The nearest of the page's own colours, which can be read in either theme. */
function colourOf(rgb: string | null): string | undefined {
  if (!rgb) return undefined;
  const channels = rgb.split(",").map(Number);
  const [least, most] = [Math.min(...channels), Math.max(...channels)];
  if (most - least < 48) return most < 160 ? "text-muted" : undefined;
  return COLOURS[channels.map((value) => Number(value > (least + most) / 2)).join("")];
}

interface CommandViewProps {
  command: string;
  output: string;
  exitCode: number | undefined;
}

export function CommandView({ command, output, exitCode }: CommandViewProps): ReactNode {
  return (
    <div className="divide-y rounded-lg border bg-panel font-mono text-[0.8125rem]">
      <div className="flex items-start gap-2 pr-0.5 pl-3">
        <span aria-hidden className="select-none py-2 text-muted">
          $
        </span>
        <PlainText {...SCROLLABLE} text={command} className="max-h-40 min-w-0 flex-1 overflow-y-auto py-2" />
        <CopyButton text={command} label="Copy command" />
      </div>
      {output.trim() && (
        // Reversed, so that it opens at its end, where a command says how it went.
        <div {...SCROLLABLE} className="flex max-h-96 flex-col-reverse overflow-y-auto px-3 py-2">
          <Output output={output} />
        </div>
      )}
      {exitCode !== undefined && (
        <p className={clsx("px-3 py-1.5 font-sans text-xs", exitCode === 0 ? "text-muted" : "text-danger")}>
          Exit code {exitCode}
        </p>
      )}
    </div>
  );
}

const Output = memo(({ output }: { output: string }): ReactNode => {
  const printed = asPrinted(output);
  if (printed.length > LONG_TEXT_LENGTH) return <PlainText text={withoutEscapes(printed)} />;
  return (
    <div dir="ltr" className="whitespace-pre-wrap wrap-anywhere">
      {Anser.ansiToJson(printed, { remove_empty: true }).map((part, index) => {
        const colour = colourOf(part.bg ?? part.fg);
        const isDim = part.decorations.includes("dim");
        return (
          <span
            // biome-ignore lint/suspicious/noArrayIndexKey: a part has no identity but its place.
            key={index}
            className={clsx(colour ?? (isDim && "text-muted"), part.decorations.includes("bold") && "font-bold")}
          >
            {part.content}
          </span>
        );
      })}
    </div>
  );
});
