import type { Format } from "./formats/format.ts";
import { JsonLines } from "./read/json-lines.ts";

const NEWLINE = Buffer.from("\n");

/**
 * One transcript from a file that lost history and went on: the old bytes just as they were, and then each record of
 * what followed that they lack. The first of those is made to follow the old, so that its agent reads on into them.
 */
export async function* joinRevisions(
  format: Format,
  old: AsyncIterable<Buffer>,
  sequels: AsyncIterable<Buffer>[],
): AsyncGenerator<Buffer> {
  if (format.join) return yield* format.join(old, sequels);
  const known = new Set<string>();
  let lastKey = "";
  let endsLine = true;
  const oldLines = new JsonLines();
  for await (const bytes of old) {
    for (const record of oldLines.push(bytes)) {
      lastKey = format.keyOf(record) || lastKey;
      if (lastKey) known.add(lastKey);
    }
    endsLine = bytes.at(-1) === NEWLINE[0];
    yield bytes;
  }
  if (!endsLine) yield NEWLINE;

  for (const sequel of sequels) {
    const lines = new JsonLines();
    const added = new Set<string>();
    for await (const bytes of sequel) {
      let text = "";
      for (const record of lines.push(bytes)) {
        const key = format.keyOf(record);
        if (key && known.has(key)) continue;
        const attached = key && added.size === 0 && format.attach?.(record, lastKey);
        text += `${JSON.stringify(attached || record)}\n`;
        if (key) added.add(key);
        lastKey = key || lastKey;
      }
      yield Buffer.from(text);
    }
    for (const key of added) known.add(key);
  }
}
