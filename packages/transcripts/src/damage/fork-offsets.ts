import { readHeader } from "../disk/read-header.ts";
import { SourceFile } from "../disk/source-file.ts";
import { listTranscriptsAround } from "../disk/transcripts-around.ts";
import type { Format } from "../formats/format.ts";

/**
 * How much of a file its forks inherit by counting bytes. A count that no longer falls between two lines was taken
 * before the damage shifted them, and a mend that shifts them back can only help it.
 */
export async function bytesThatForksCount(
  file: SourceFile,
  path: string,
  sourceId: string,
  format: Format,
): Promise<number> {
  let counted = 0;
  for (const other of await listTranscriptsAround(path, format)) {
    // One that cannot be read cannot be resumed either.
    const found = await SourceFile.use(other, (fork) => readHeader(fork, other, format)).catch(() => null);
    const base = found?.header?.base;
    if (base?.sourceId !== sourceId || base.bytes <= counted) continue;
    if ((await file.read(base.bytes - 1, 1)).toString() === "\n") counted = base.bytes;
  }
  return counted;
}
