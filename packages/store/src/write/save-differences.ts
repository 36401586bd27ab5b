// A batch is saved by one statement, with one `unnest` over binary arrays for each table.
import { setImmediate } from "node:timers/promises";
import { eq, type SQL, sql } from "drizzle-orm";
import { arrayOf, insertAll, isOneOf, selectAll, upsertAll } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { currentEpoch } from "../epochs.ts";
import type { Hint, Hints } from "../hints.ts";
import { closePanes } from "../panes.ts";
import {
  attachments,
  conversations,
  listPins,
  type MessageRow,
  messageAliases,
  messages,
  offers,
  panes,
  pieces,
  producers,
  readerCheckpoints,
  readMarks,
  stars,
  turns,
} from "../schema.ts";
import { type Commit, commitOf, type Difference, entersTrash, relistedBy } from "./difference.ts";

const OWNED_TABLES = [
  messages,
  messageAliases,
  pieces,
  turns,
  producers,
  offers,
  attachments,
  stars,
  readMarks,
  panes,
  readerCheckpoints,
];
/** All that a change to messages can alter on a conversation's row. */
const COUNTERS = ["version", "head", "lastMessageOrdinal", "lastPromptIndex", "messageCount", "updatedAt"] as const;

/** Run it in the transaction that holds their conversations' locks. */
export async function saveLocked(db: Db, all: Difference[], hints: Hints): Promise<Commit[]> {
  if (all.length === 0) return [];
  const changed = all.filter(({ isPublic }) => isPublic);
  const rows = all.map(({ conversation }) => conversation);
  const steps = [
    upsertAll(conversations, [conversations.id], rows),
    ...messageSteps(all),
    ...unlessEmpty(
      all.flatMap((one) => one.turns),
      (rows) => upsertAll(turns, [turns.conversationId, turns.id], rows),
    ),
    ...unlessEmpty(
      all.flatMap((one) => one.producers),
      (rows) => upsertAll(producers, [producers.conversationId, producers.id], rows),
    ),
  ];
  const notify = changed.length > 0 ? hints.notify(hintOf(changed)) : sql`null`;
  const [, commits] = await Promise.all([
    db.execute(sql`with ${asClauses(steps)} select ${notify}`).execute(),
    // Made while the database works.
    setImmediate().then(() => changed.map(commitOf)),
  ]);
  for (const { id, familyId } of rows.filter(({ deleted }) => deleted)) {
    // A pin on one version holds for the others too.
    for (const table of familyId ? OWNED_TABLES : [...OWNED_TABLES, listPins]) {
      await db.delete(table).where(eq(table.conversationId, id));
    }
  }
  for (const { conversation } of all.filter(entersTrash)) await closePanes(db, conversation.id);
  return commits;
}

/**
 * Saves changes to messages that were decided with no lock, in a statement that is a transaction by itself. It leaves
 * out a conversation that anything else has written to, or that has a message which was taken to be new. It gives
 * the ids of the rest.
 */
export async function saveIfUnchanged(db: Db, all: Difference[], hints: Hints): Promise<Set<string>> {
  const ids = arrayOf(
    conversations.id,
    all.map(({ conversation }) => conversation.id),
  );
  const columns = COUNTERS.map((key) => conversations[key].name);
  const arrays = COUNTERS.map((key) =>
    arrayOf(
      conversations[key],
      all.map(({ conversation }) => conversation[key]),
    ),
  );
  const epochs = arrayOf(
    conversations.head,
    all.map(({ epoch }) => epoch),
  );
  const newKeys = messagesOf(all, true).map(({ conversationId, id }) => [conversationId, id]);
  const isTaken = isOneOf([messages.conversationId, messages.id], newKeys);
  // A filter. As a join, the planner may start from it, and read every piece of every conversation in the batch.
  const saved = sql`(conversation_id in (select id from moved)) is true`;
  const steps = [
    ...messageSteps(all, saved),
    // They are all stored already, and an update is much quicker than an upsert.
    ...unlessEmpty(
      all.flatMap((one) => one.producers),
      (rows) => sql`
      update producers set n = latest.n from (${selectAll(producers, rows, saved)}) as latest
      where (producers.conversation_id, producers.id) = (latest.conversation_id, latest.id)`,
    ),
  ];
  const [result] = await db.execute<{ ids: string[] | null }>(sql`
    with locked as materialized (
      select id, version + 1 as version from conversations where id = any(${ids}) order by id for update
    ), moved as (
      update conversations set (${sql.raw(columns.join())}) = (${sql.raw(columns.map((name) => `next.${name}`).join())})
      from unnest(${sql.join([ids, epochs, ...arrays], sql`, `)}) as next (id, epoch, ${sql.raw(columns.join())})
      join locked using (id, version)
      where conversations.id = next.id and next.epoch = (select ${currentEpoch})
        ${newKeys.length > 0 ? sql`and next.id not in (select conversation_id from messages where ${isTaken})` : undefined}
      returning conversations.id
    ), ${asClauses(steps)}
    select to_json(array_agg(id)) as ids, ${hints.notify(hintOf(all))} from moved`);
  return new Set(result?.ids);
}

/** The delete sees only the pieces from before the statement. It is spelled out so that it reads one conversation's at a time. */
function messageSteps(all: Difference[], only?: SQL): SQL[] {
  const folded = all.flatMap(({ conversation, folded }) => folded.map((ordinal) => ({ id: conversation.id, ordinal })));
  return [
    ...unlessEmpty(
      folded,
      (keys) => sql`
      delete from pieces where ctid = any(array(
        select piece.ctid from unnest(${arrayOf(
          pieces.conversationId,
          keys.map(({ id }) => id),
        )}, ${arrayOf(
          pieces.ordinal,
          keys.map(({ ordinal }) => ordinal),
        )}) as folded (conversation_id, ordinal),
        lateral (select ctid from pieces where conversation_id = folded.conversation_id and ordinal = folded.ordinal offset 0) as piece
        where ${only ?? sql`true`}
      ))`,
    ),
    // A plain insert is much quicker than one that is ready for a conflict.
    ...unlessEmpty(messagesOf(all, true), (rows) => insertAll(messages, rows, only)),
    ...unlessEmpty(messagesOf(all, false), (rows) =>
      upsertAll(messages, [messages.conversationId, messages.id], rows, only),
    ),
    ...unlessEmpty(
      all.flatMap((one) => one.pieces),
      (rows) => insertAll(pieces, rows, only),
    ),
  ];
}

function messagesOf(all: Difference[], isNew: boolean): MessageRow[] {
  return all.flatMap(({ before, messages: rows }) =>
    rows.filter(({ ordinal }) => ordinal > before.lastMessageOrdinal === isNew),
  );
}

function unlessEmpty<Row>(rows: Row[], step: (rows: Row[]) => SQL): SQL[] {
  return rows.length > 0 ? [step(rows)] : [];
}

function asClauses(steps: SQL[]): SQL {
  return sql.join(
    steps.map((step, index) => sql`${sql.raw(`step${index} as (`)}${step})`),
    sql`, `,
  );
}

function hintOf(all: Difference[]): Hint {
  const hint = { appended: [] as string[], changed: [] as string[] };
  const relisted = new Set<string>();
  for (const difference of all) {
    const users = relistedBy(difference);
    hint[users.length > 0 || difference.pieces.length === 0 ? "changed" : "appended"].push(difference.conversation.id);
    for (const user of users) relisted.add(user);
  }
  return { ...hint, relisted: [...relisted] };
}
