import type { Format, Header } from "../formats/format.ts";
import { JsonLines } from "../read/json-lines.ts";
import { Memory } from "../read/memory.ts";
import type { Opened } from "../storage/storage.ts";
import { withSlashes } from "./walk.ts";

/** A session that has not named its folder this long after its signature is not going to. */
const MAX_RECORDS_AFTER_SIGNATURE = 50;

export type HeaderOutcome = { header: Header } | { header: null; reason: string };

/** Reads no further than it must. Only a file with no signature is read to its end. */
export async function readHeader(
  file: Pick<Opened, "stats" | "pieces">,
  path: string,
  format: Format,
  knownId?: string,
): Promise<HeaderOutcome> {
  const reader = format.createHeaderReader(withSlashes(path), knownId);
  const toLines = format.toLines?.(new Memory());
  const lines = new JsonLines();
  let patience = MAX_RECORDS_AFTER_SIGNATURE;
  reading: for await (const bytes of file.pieces()) {
    for (const record of lines.push(toLines?.(bytes) ?? bytes)) {
      reader.read(record);
      if (reader.complete || (reader.signed && --patience === 0)) break reading;
    }
  }
  if (!reader.signed) return { header: null, reason: file.stats.size === 0 ? "It is empty." : format.unsigned };
  const header = reader.header();
  header.base ??= (await reader.findBase?.()) ?? null;
  return { header: { ...header, workspace: (await format.findWorkspace?.(withSlashes(path))) ?? header.workspace } };
}
