import ansiRegex from "ansi-regex";

const ESCAPES = ansiRegex();

export const withoutEscapes = (output: string): string => output.replace(ESCAPES, "");

/** As a terminal would have left it: a line that a progress bar drew again is its last drawing, and only colours stay. */
export function asPrinted(output: string): string {
  return output
    .replace(ESCAPES, (sequence) => (/^.\[[\d;]*m$/s.test(sequence) ? sequence : ""))
    .split("\n")
    .map(afterBackspaces)
    .map((line) => line.split("\r").findLast(withoutEscapes) ?? line.replaceAll("\r", ""))
    .join("\n")
    .trimEnd();
}

function afterBackspaces(line: string): string {
  if (!line.includes("\b")) return line;
  const kept: string[] = [];
  for (const character of line) {
    if (character === "\b") kept.pop();
    else kept.push(character);
  }
  return kept.join("");
}
