import { type Chunk, type FileKey, RejoinError, type Sighting, type Source } from "@rejoin/protocol";
import { type SQL, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { escapeText } from "../exact-text.ts";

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
  /** The caller will make another commit before it answers, which takes this one to the disk too. */
  isFlushedLater: boolean;
}

export interface Saved {
  revisionId: number;
  /** The transcripts whose conversations now have catching up to do. */
  outdated: string[];
}

/**
 * Run it in a transaction. It is two statements, sent together, since an import makes thousands of these. The first
 * locks the transcript, so that the second sees all that any other importer has saved.
 */
export async function saveFile(db: Db, save: FileSave): Promise<Saved> {
  const [[locked], [saved]] = await Promise.all([
    db.execute<{ deleted: boolean | null }>(lockTranscript(save)).execute(),
    db.execute<{ id: string | number; displaced: string | null }>(growRevision(save)).execute(),
    save.isFlushedLater && db.execute(sql`set local synchronous_commit = off`).execute(),
  ]);
  if (!locked) throw new RejoinError("invalid_query", "source: a new transcript needs one");
  if (locked.deleted) throw new RejoinError("conflict", "That transcript has been deleted.");
  if (!saved)
    throw new RejoinError(
      "conflict",
      `Revision ${save.revision} does not hold ${save.held} bytes, and is not the next.`,
    );
  const outdated = [save.file.sidecar ? null : save.id, saved.displaced].filter((id) => id !== null);
  return { revisionId: Number(saved.id), outdated };
}

function lockTranscript({ id, ownerId, file, source, parentId, baseId, now }: FileSave): SQL {
  const deleted = sql`(select deleted from conversations where id = ${id}) as deleted`;
  if (!source || file.sidecar) {
    return sql`update transcripts set version = version + ${file.sidecar ? 0 : 1} where id = ${id} returning ${deleted}`;
  }
  // A base is never forgotten, since an earlier revision may still depend on it.
  return sql`
    with conversation as (
      insert into conversations (id, owner_id, source_agent, source_id, title, disk, created_at, updated_at)
      values (${id}, ${ownerId}, ${file.agent}, ${escapeText(file.sourceId)}, '', 'present', ${now}, ${now})
      on conflict do nothing
    ), begun_here as (
      update conversations set source_agent = ${file.agent}, source_id = ${escapeText(file.sourceId)}
      where id = ${id} and source_id is null
    )
    insert into transcripts (id, session_id, parent_id, base_id, version)
    values (${id}, ${source.sessionId && escapeText(source.sessionId)}, ${parentId}, ${baseId}, 1)
    on conflict (id) do update set session_id = excluded.session_id, parent_id = excluded.parent_id,
      base_id = coalesce(excluded.base_id, transcripts.base_id), version = transcripts.version + 1
    returning ${deleted}`;
}

/** Gives no row, and writes nothing, unless the revision is as the sender takes it to be, or is the next. */
function growRevision({ id, file, revision, held, chunk, source, sighting, now }: FileSave): SQL {
  const sidecar = escapeText(file.sidecar ?? "");
  const modifiedAt = sighting ? new Date(sighting.modifiedAt) : now;
  const steps = [
    sql`revision as (
      insert into revisions (transcript_id, sidecar, number, size, source, modified_at, began_at)
      select ${id}, ${sidecar}, ${revision}, ${chunk ? chunk.offset + chunk.size : held},
        ${source ? JSON.stringify(source) : null}, ${modifiedAt}, ${modifiedAt}
      where ${revision} <= ${held === 0 ? 1 : 0} + (
        select count(*) from revisions where transcript_id = ${id} and sidecar = ${sidecar}
      )
      on conflict (transcript_id, sidecar, number) do update
      set size = excluded.size, source = coalesce(excluded.source, revisions.source),
        modified_at = case when excluded.size > revisions.size then excluded.modified_at else revisions.modified_at end
      where revisions.size = ${held}
      returning id, size
    )`,
    ...(chunk ? [storeChunk(chunk)] : []),
    sighting ? recordSighting(id, sighting) : sql`displaced as (select null::text as id)`,
  ];
  return sql`with ${sql.join(steps, sql`, `)} select id, (select id from displaced) as displaced from revision`;
}

function storeChunk({ offset, size, sha256, brotli }: Chunk): SQL {
  return sql`chunk as (
    insert into chunks (revision_id, "offset", size, sha256, brotli)
    select id, ${offset}, ${size}, ${sha256}, ${Buffer.from(brotli, "base64")} from revision
    on conflict (revision_id, "offset") do update set size = excluded.size, sha256 = excluded.sha256, brotli = excluded.brotli
  )`;
}

/** `displaced` is the transcript that was at this path before, if that was another. */
function recordSighting(id: string, sighting: Sighting): SQL {
  const [root, path, host] = [sighting.root, sighting.path, sighting.host].map(escapeText);
  return sql`displaced as (
    update transcripts set version = version + 1 where id <> ${id} and id = (
      select transcript_id from sightings join revisions on revisions.id = revision_id
      where root = ${root} and path = ${path}
    ) returning id
  ), sighting as (
    insert into sightings (root, path, host, revision_id, size, partial, present, fingerprint, modified_at)
    select ${root}, ${path}, ${host}, id, size, ${sighting.partial}, true, ${sighting.fingerprint && escapeText(sighting.fingerprint)},
      ${new Date(sighting.modifiedAt)} from revision
    on conflict (root, path) do update
    set host = excluded.host, revision_id = excluded.revision_id, size = excluded.size, partial = excluded.partial,
      present = true, fingerprint = excluded.fingerprint, modified_at = excluded.modified_at
  )`;
}
