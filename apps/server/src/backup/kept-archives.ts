// The data folder's automatic archives. Their names say all that there is to know, since the database may be unreadable.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { KeptArchive } from "@rejoin/protocol";

const KEPT_OF_EACH_KIND = { daily: 3, "before-upgrade": 2 };
const NAME = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d\.\d{3}Z)-(daily|before-upgrade)(-incomplete)?\.jsonl\.gz$/;

export const archivesFolder = (dataDir: string): string => join(dataDir, "archives");

export function pathOfArchive(dataDir: string, archive: Pick<KeptArchive, "createdAt" | "kind" | "isWhole">): string {
  const { createdAt, kind, isWhole } = archive;
  const name = `${createdAt.replaceAll(":", "-")}-${kind}${isWhole ? "" : "-incomplete"}.jsonl.gz`;
  return join(archivesFolder(dataDir), name);
}

/** Newest first. */
export function listArchives(dataDir: string): KeptArchive[] {
  const folder = archivesFolder(dataDir);
  const names = existsSync(folder) ? readdirSync(folder).sort().reverse() : [];
  return names.flatMap((name) => {
    const [, hour, minute, second, kind, incomplete] = NAME.exec(name) ?? [];
    const file = join(folder, name);
    const bytes = kind && statSync(file, { throwIfNoEntry: false })?.size;
    if (!bytes) return [];
    const createdAt = `${hour}:${minute}:${second}`;
    return { file, bytes, createdAt, kind: kind as KeptArchive["kind"], isWhole: !incomplete };
  });
}

/** Of a list that is newest first. The newest always stays, and so does the newest that lacks nothing. */
export function surplusOf(archives: KeptArchive[], maxBytes: number): KeptArchive[] {
  const kept = new Set([...archives.slice(0, 1), ...archives.filter(({ isWhole }) => isWhole).slice(0, 1)]);
  for (const archive of archives) {
    const bytes = [...kept].reduce((sum, other) => sum + other.bytes, archive.bytes);
    const ofItsKind = [...kept].filter(({ kind }) => kind === archive.kind).length;
    if (bytes <= maxBytes && ofItsKind < KEPT_OF_EACH_KIND[archive.kind]) kept.add(archive);
  }
  return archives.filter((archive) => !kept.has(archive));
}
