import { JsonLines, type Line } from "../read/json-lines.ts";
import type { SourceFile } from "./source-file.ts";

/** The whole lines that end by the byte `end`. */
export async function* readLines(file: SourceFile, end?: number): AsyncGenerator<Line> {
  const ended: Line[] = [];
  const lines = new JsonLines(undefined, (line) => ended.push(line));
  for await (const bytes of file.pieces(end)) {
    for (const _ of lines.push(bytes));
    yield* ended.splice(0);
  }
}
