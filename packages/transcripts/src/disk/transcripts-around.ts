import type { Format } from "../formats/format.ts";
import { withSlashes } from "./walk.ts";

/** The other files that a transcript could continue, or be continued by. */
export async function listTranscriptsAround(path: string, { foldersAround, storage }: Format): Promise<string[]> {
  const folders = foldersAround?.(withSlashes(path)) ?? [];
  const listings = await Promise.all(folders.map((folder) => storage.list(folder, { root: folder })));
  const paths = listings.flatMap(({ files }) => [...files.keys()]);
  return paths.filter((other) => other !== path && storage.isTranscript(other)).sort();
}
