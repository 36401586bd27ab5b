import { type Chunk, type FileKey, RejoinError, type Sighting, type Source } from "@rejoin/protocol";
import { and, desc, eq, inArray, ne, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { chunks, conversations, type RevisionRow, revisions, sightings, transcripts } from "../schema.ts";

export interface FileSave {
  id: string;
  ownerId: string;
  file: FileKey;
  source?: Source;
  parentId: string | null;
  baseId: string | null;
  revision: number;
  /** The size that the sender takes the revision to have. */
  held: number;
  /** It follows the revision's last chunk, or takes its place. */
  chunk?: Chunk;
  sighting?: Sighting;
  now: Date;
}

/** Run it in a transaction. Gives the revision, and the transcripts whose conversations now have catching up to do. */
export async function saveFile(db: Db, save: FileSave): Promise<{ revisionId: number; outdated: string[] }> {
  const { id, file, chunk, sighting } = save;
  await lockTranscript(db, save);
  const revision = await growRevision(db, save);
  if (chunk) {
    // PGlite encodes a byte array slowly, one byte at a time.
    const row = { ...chunk, revisionId: revision.id, brotli: sql`decode(${chunk.brotli}, 'base64')` };
    const set = { size: chunk.size, sha256: chunk.sha256, brotli: sql`excluded.brotli` };
    await db
      .insert(chunks)
      .values(row)
      .onConflictDoUpdate({ target: [chunks.revisionId, chunks.offset], set });
  }
  const displaced = sighting ? await recordSighting(db, id, revision, sighting) : [];
  return { revisionId: revision.id, outdated: [...(file.sidecar ? [] : [id]), ...displaced] };
}

async function lockTranscript(db: Db, save: FileSave): Promise<void> {
  const { id, ownerId, file, source, parentId, baseId, now } = save;
  const links = source && {
    sessionId: source.sessionId,
    parentId,
    // An earlier revision may still depend on it.
    baseId: baseId ?? undefined,
  };
  const [known] = await db
    .update(transcripts)
    .set({ ...links, version: sql`${transcripts.version} + ${file.sidecar ? 0 : 1}` })
    .where(eq(transcripts.id, id))
    .returning({ deleted: sql<boolean>`(select deleted from ${conversations} where id = ${id})` });
  if (known?.deleted) throw new RejoinError("conflict", "That transcript has been deleted.");
  if (known) return;

  if (!source || file.sidecar) throw new RejoinError("invalid_query", "source: a new transcript needs one");
  const identity = { id, ownerId, sourceAgent: file.agent, sourceId: file.sourceId };
  const created = await db
    .insert(conversations)
    .values({ ...identity, title: "", disk: "present", createdAt: now, updatedAt: now })
    .onConflictDoNothing()
    .returning({ id: conversations.id });
  if (created.length === 0) throw new RejoinError("conflict", "Another importer has just sent that transcript.");
  await db.insert(transcripts).values({ id, ...links, version: 1 });
}

async function growRevision(db: Db, save: FileSave): Promise<Pick<RevisionRow, "id" | "size">> {
  const { id: transcriptId, revision: number, held, chunk, source, sighting, now } = save;
  const sidecar = save.file.sidecar ?? "";
  const size = chunk ? chunk.offset + chunk.size : held;
  const modifiedAt = sighting ? new Date(sighting.modifiedAt) : now;
  const ofFile = and(eq(revisions.transcriptId, transcriptId), eq(revisions.sidecar, sidecar));
  const returned = { id: revisions.id, size: revisions.size };

  const [grown] = await db
    .update(revisions)
    .set({ size, source, ...(chunk && { modifiedAt }) })
    .where(and(ofFile, eq(revisions.number, number), eq(revisions.size, held)))
    .returning(returned);
  if (grown) return grown;

  const [last] = await db
    .select({ number: revisions.number })
    .from(revisions)
    .where(ofFile)
    .orderBy(desc(revisions.number))
    .limit(1);
  if (held > 0 || number !== (last?.number ?? 0) + 1) {
    throw new RejoinError("conflict", `Revision ${number} does not hold ${held} bytes, and is not the next.`);
  }
  const values = { transcriptId, sidecar, number, size, source, modifiedAt, beganAt: modifiedAt };
  return (await db.insert(revisions).values(values).returning(returned))[0] as RevisionRow;
}

/** Gives the transcript that was at this path before, if that was another. */
async function recordSighting(
  db: Db,
  id: string,
  revision: Pick<RevisionRow, "id" | "size">,
  sighting: Sighting,
): Promise<string[]> {
  const { root, path, ...seen } = sighting;
  const before = db
    .select({ id: revisions.transcriptId })
    .from(sightings)
    .innerJoin(revisions, eq(revisions.id, sightings.revisionId))
    .where(and(eq(sightings.root, root), eq(sightings.path, path), ne(revisions.transcriptId, id)));
  const displaced = await outdate(db, inArray(transcripts.id, before));
  const set = {
    ...seen,
    modifiedAt: new Date(seen.modifiedAt),
    revisionId: revision.id,
    size: revision.size,
    present: true,
  };
  await db
    .insert(sightings)
    .values({ root, path, ...set })
    .onConflictDoUpdate({ target: [sightings.root, sightings.path], set });
  return displaced;
}

export async function outdate(db: Db, where: ReturnType<typeof inArray>): Promise<string[]> {
  const set = { version: sql`${transcripts.version} + 1` };
  const rows = await db.update(transcripts).set(set).where(where).returning({ id: transcripts.id });
  return rows.map(({ id }) => id);
}
