import ansiRegex from "ansi-regex";

const ESCAPES = ansiRegex();

export const withoutEscapes = (output: string): string => output.replace(ESCAPES, "");

/** As a terminal would have left it: a line that a progress bar drew again is its last drawing, and only colours stay. */
export function asPrinted(output: string): string {
  return output
    .replace(ESCAPES, (sequence) => (/^.\[[\d;]*m$/s.test(sequence) ? sequence : ""))
    .replace(/.?[\b]/g, "")
    .split("\n")
    .map((line) => line.split("\r").findLast(withoutEscapes) ?? line.replaceAll("\r", ""))
    .join("\n")
    .trimEnd();
}
