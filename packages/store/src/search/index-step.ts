// One step of indexing, over one conversation with a large backlog or many with small ones. It needs no snapshot: a
// message that is put again meanwhile moves past the step's end, and a later step takes it.
import { eq, type SQL, sql } from "drizzle-orm";
import { arrayOf } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { conversations, messages, searchEntries, searchPositions, settings } from "../schema.ts";
import { withSplitWords } from "./seams.ts";
import { searchableText } from "./searchable-text.ts";
import { conversationTermOf, TERMS_VERSION, termsOf } from "./terms.ts";

/** A step is short, since on the embedded database a live chat waits for it. */
const STEP_BYTES = 96 * 1024;
export const STEP_MESSAGES = 200;

export interface Stretch {
  id: string;
  serial: number;
  deleted: boolean;
  from: number;
  to: number;
  /** It reaches the head. */
  isLast: boolean;
  messages: number;
}

export interface Entry {
  id: string;
  ordinal: number;
  terms: string;
}

/** How far to go in each conversation. Those for which the step has no room are left out. */
export async function planStep(db: Db, ids: string[]): Promise<Stretch[]> {
  type Row = Pick<Stretch, "id" | "serial" | "deleted" | "from"> & {
    head: number;
    sizes: [seq: number, bytes: number][] | null;
  };
  const rows = await db.execute<Row>(sql`
    select id, serial::float8, deleted, head::float8, coalesce(indexed.seq, 0)::float8 as "from", (
      select json_agg(array[seq, bytes] order by seq) from (
        select seq, bytes from ${messages} where conversation_id = id_ and seq > coalesce(indexed.seq, 0)
        order by seq limit ${sql.raw(`${STEP_MESSAGES}`)}
      ) as waiting
    ) as sizes
    from unnest(${arrayOf(conversations.id, ids)}) with ordinality as asked (id_, place)
    join ${conversations} on id = id_ left join ${searchPositions} as indexed on indexed.conversation_id = id_
    order by place`);

  const stretches: Stretch[] = [];
  const used = { bytes: 0, messages: 0 };
  for (const { head, sizes, ...row } of rows) {
    const before = used.messages;
    const last = sizes?.find(([, bytes]) => {
      used.bytes += bytes;
      return ++used.messages >= STEP_MESSAGES || used.bytes >= STEP_BYTES;
    });
    const to = last?.[0] ?? head;
    stretches.push({ ...row, to, isLast: to === head, messages: used.messages - before });
    if (last) break;
  }
  return stretches;
}

/** A streaming message is read as its last put left it. */
export async function readRows(
  db: Db,
  stretches: Stretch[],
): Promise<Pick<typeof messages.$inferSelect, "conversationId" | "ordinal" | "kind" | "text" | "data">[]> {
  const { conversationId, ordinal, text, kind, seq } = messages;
  const data = sql`case when ${kind} <> 'image' then ${messages.data} end`.mapWith(messages.data);
  const rows = await db
    .select({ conversationId, ordinal, kind, text, data })
    .from(messages)
    .innerJoin(unnested(stretches), sql`${conversationId} = stretch_id and ${seq} > from_seq and ${seq} <= to_seq`);
  return withSplitWords(db, rows);
}

export async function toEntries(stretches: Stretch[], rows: Awaited<ReturnType<typeof readRows>>): Promise<Entry[]> {
  const serials = new Map(stretches.map(({ id, serial }) => [id, serial]));
  const entries: Entry[] = [];
  for (const row of rows) {
    const { conversationId: id, ordinal } = row;
    const terms = `${conversationTermOf(serials.get(id) ?? 0)} ${await termsOf(searchableText(row))}`;
    entries.push({ id, ordinal, terms: terms.trimEnd() });
  }
  return entries;
}

/** Gives the conversations that it moved on. Another process may have taken a step, and must not be given older words. */
export async function saveStep(
  db: Db,
  stretches: Stretch[],
  entries: Entry[],
  isFlushed: boolean,
): Promise<Set<string>> {
  const arrays = [
    arrayOf(
      messages.id,
      entries.map(({ id }) => id),
    ),
    arrayOf(
      messages.ordinal,
      entries.map(({ ordinal }) => ordinal),
    ),
    arrayOf(
      messages.id,
      entries.map(({ terms }) => terms),
    ),
  ];
  // A step that a crash loses is simply taken again, so it need not wait for the disk.
  const rows = await db.execute<{ id: string }>(sql`
    with stretches as (select * from ${unnested(stretches)}), won as (
      insert into ${searchPositions} as indexed select stretch_id, to_seq from stretches order by stretch_id
      on conflict (conversation_id) do update set seq = excluded.seq
      where indexed.seq = (select from_seq from stretches where stretch_id = excluded.conversation_id)
      returning conversation_id as id
    ), entered as (
      insert into ${searchEntries} (conversation_id, ordinal, terms)
      select id, ordinal, array_to_tsvector(string_to_array(terms, ' '))
      from unnest(${sql.join(arrays, sql`, `)}) as entry (id, ordinal, terms) where id in (select id from won)
      on conflict (conversation_id, ordinal) do update set terms = excluded.terms where ${searchEntries}.terms <> excluded.terms
    )
    select id, set_config('synchronous_commit', ${isFlushed ? "local" : "off"}, true) from won`);
  return new Set(rows.map(({ id }) => id));
}

/**
 * The first reader of a row marks it as committed, and has to log its whole page for that. Reading entries while their
 * pages are still in memory spares a search most of its work. Their commits must have been flushed.
 */
export async function readBack(db: Db, keys: Pick<Entry, "id" | "ordinal">[]): Promise<void> {
  const { conversationId, ordinal } = searchEntries;
  const ids = arrayOf(
    conversationId,
    keys.map((key) => key.id),
  );
  const ordinals = arrayOf(
    ordinal,
    keys.map((key) => key.ordinal),
  );
  await db.execute(sql`
    select count(*) from unnest(${ids}, ${ordinals}) as key (id, place),
      lateral (select from ${searchEntries} where ${conversationId} = id and ${ordinal} = place limit 1) as entry`);
}

/** Takes the index back to the start if it has another version's terms. Those answer searches until they are replaced. */
export async function rewindIfOutdated(db: Db): Promise<void> {
  await db.execute(sql`
    with changed as (
      insert into ${settings} as stored values ('searchTerms', ${`${TERMS_VERSION}`})
      on conflict (key) do update set value = excluded.value where stored.value <> excluded.value returning key
    )
    update ${searchPositions} set seq = 0 where exists (select from changed)`);
}

export async function forget(db: Db, conversationId: string): Promise<void> {
  for (const table of [searchPositions, searchEntries])
    await db.delete(table).where(eq(table.conversationId, conversationId));
}

function unnested(stretches: Stretch[]): SQL {
  const column = (key: "from" | "to"): SQL =>
    arrayOf(
      messages.seq,
      stretches.map((one) => one[key]),
    );
  const ids = arrayOf(
    messages.id,
    stretches.map(({ id }) => id),
  );
  return sql`unnest(${ids}, ${column("from")}, ${column("to")}) as stretch (stretch_id, from_seq, to_seq)`;
}
