// What an importer asks about its files, and tells of them, besides saving their bytes.
import type { Chunk, Root, RouteReply } from "@rejoin/protocol";
import { and, desc, eq, gt, inArray, lte, not, sql } from "drizzle-orm";
import { isOneOf } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { chunks, conversations, revisions, sightings, transcripts } from "../schema.ts";

const KNOWN_FILES_PER_PAGE = 2000;

export const isBehind = sql<boolean>`(${conversations.reading} ->> 'version')::bigint is distinct from ${transcripts.version}`;
export const ofItsConversation = eq(conversations.id, transcripts.id);

/** Run it in a transaction. Gives the transcripts whose conversations now have catching up to do. */
export async function markGone(db: Db, host: string, root: string, paths: string[]): Promise<string[]> {
  const where = and(
    eq(sightings.host, host),
    isOneOf(
      [sightings.root, sightings.path],
      paths.map((path) => [root, path]),
    ),
  );
  const affected = db
    .select({ id: revisions.transcriptId })
    .from(sightings)
    .innerJoin(revisions, eq(revisions.id, sightings.revisionId))
    .where(where);
  const outdated = await db
    .update(transcripts)
    .set({ version: sql`${transcripts.version} + 1` })
    .where(inArray(transcripts.id, affected))
    .returning({ id: transcripts.id });
  await db.update(sightings).set({ present: false, partial: false, fingerprint: null }).where(where);
  return outdated.map(({ id }) => id);
}

export async function listKnownFiles(
  db: Db,
  { agent, dir }: Root,
  after: string,
  onlyHost: string | undefined,
): Promise<RouteReply<"listKnownFiles">> {
  const { path, host, present, fingerprint } = sightings;
  const { sourceId, workspace, project } = conversations;
  const rows = await db
    .select({
      path,
      host,
      present,
      fingerprint,
      sourceId,
      workspace,
      project,
      revision: revisions.number,
      size: sightings.size,
      sidecar: revisions.sidecar,
      source: revisions.source,
      isBehind,
    })
    .from(sightings)
    .innerJoin(revisions, eq(revisions.id, sightings.revisionId))
    .innerJoin(transcripts, eq(transcripts.id, revisions.transcriptId))
    .innerJoin(conversations, ofItsConversation)
    .where(
      and(
        and(eq(sightings.root, dir), gt(path, after), onlyHost === undefined ? undefined : eq(host, onlyHost)),
        and(eq(conversations.sourceAgent, agent), not(conversations.deleted)),
      ),
    )
    .orderBy(path)
    .limit(KNOWN_FILES_PER_PAGE);
  const files = rows.map(({ isBehind: behind, source, ...row }) => ({
    ...row,
    title: source?.title ?? null,
    agent,
    sourceId: row.sourceId ?? "",
    sidecar: row.sidecar || null,
    // So that the importer comes back to it, which has the conversation catch up.
    fingerprint: behind ? null : row.fingerprint,
  }));
  return { files, hasMore: rows.length === KNOWN_FILES_PER_PAGE };
}

export async function listDigests(
  db: Db,
  id: string,
  sidecar: string | null,
  endsOnly: boolean,
): Promise<RouteReply<"listDigests">> {
  const { offset, size, sha256 } = chunks;
  const lastOffset = sql`(select max(last.offset) from ${chunks} last where last.revision_id = ${revisions.id})`;
  const rows = await db
    .select({
      deleted: conversations.deleted,
      number: revisions.number,
      size: revisions.size,
      chunk: { offset, size, sha256 },
    })
    .from(conversations)
    .leftJoin(revisions, and(eq(revisions.transcriptId, conversations.id), eq(revisions.sidecar, sidecar ?? "")))
    .leftJoin(
      chunks,
      and(eq(chunks.revisionId, revisions.id), endsOnly ? sql`${offset} = any(array[0, ${lastOffset}])` : undefined),
    )
    .where(eq(conversations.id, id))
    .orderBy(revisions.number, offset);
  const found: RouteReply<"listDigests">["revisions"] = [];
  for (const row of rows) {
    if (row.number === null || row.size === null) continue;
    if (found.at(-1)?.number !== row.number) found.push({ number: row.number, size: row.size, chunks: [] });
    if (row.chunk) found.at(-1)?.chunks.push(row.chunk);
  }
  return { deleted: rows[0]?.deleted ?? false, revisions: found };
}

/** The chunk that holds a byte, unless it is over `maxSize`. */
export async function findChunk(
  db: Db,
  id: string,
  sidecar: string | null,
  revision: number,
  byte: number,
  maxSize?: number,
): Promise<Chunk | null> {
  const { offset, size, sha256 } = chunks;
  const brotli = sql<string>`case when ${size} <= ${maxSize ?? 2 ** 31 - 1} then encode(${chunks.brotli}, 'base64') end`;
  const revisionId = db
    .select({ id: revisions.id })
    .from(revisions)
    .where(and(eq(revisions.transcriptId, id), eq(revisions.sidecar, sidecar ?? ""), eq(revisions.number, revision)));
  const [chunk] = await db
    .select({ offset, size, sha256, brotli })
    .from(chunks)
    .where(and(eq(chunks.revisionId, revisionId), lte(offset, byte)))
    .orderBy(desc(offset))
    .limit(1);
  // PostgreSQL breaks base64 into lines.
  return chunk?.brotli && byte < chunk.offset + chunk.size
    ? { ...chunk, brotli: chunk.brotli.replaceAll("\n", "") }
    : null;
}
