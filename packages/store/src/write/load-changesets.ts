import { getTableColumns, type SQL, sql } from "drizzle-orm";
import { arrayOf, isOneOf } from "../database/bulk.ts";
import { type Db, prepared } from "../database/database.ts";
import { beginEpoch, currentEpoch, isEpochRestored } from "../epochs.ts";
import { current, lastPiece, selectCurrentMessages } from "../read/current-messages.ts";
import { conversations, IS_UNSETTLED, type MessageRow, messages, producers, turns } from "../schema.ts";
import { Changeset, type ChangesetState } from "./changeset.ts";
import type { Mutation, Needs } from "./mutation.ts";

type Key = [conversationId: string, id: string];

/** Written into the statement, so that the planner can use the partial index. */
const IS_STREAMING = sql`${messages.status} = 'streaming'`;

// Every process locks in id order, so no two can wait for each other.
const lockConversations = prepared((db) =>
  db
    .select({
      conversation: conversations,
      databaseNow: sql`clock_timestamp()`.mapWith(conversations.updatedAt),
      epoch: currentEpoch,
      isEpochRestored,
    })
    .from(conversations)
    .where(sql`${conversations.id} = any(${arrayOf(conversations.id, sql.placeholder("ids"))})`)
    .orderBy(conversations.id)
    .for("update"),
);

/** Locks a batch's conversations and reads the rows that it needs, in a few queries however large it is. */
export async function loadChangesets(db: Db, batch: Mutation<unknown>[], now: Date): Promise<Map<string, Changeset>> {
  const locked = await lockConversations(db).execute({
    ids: [...new Set(batch.map(({ conversationId }) => conversationId))],
  });
  if (locked[0]?.isEpochRestored) await db.execute(beginEpoch);
  const states = new Map<string, ChangesetState>(
    locked.map(({ conversation, databaseNow, epoch }) => [
      conversation.id,
      { conversation, databaseNow, epoch, messages: new Map(), turns: new Map(), producers: new Map() },
    ]),
  );
  const keys = (need: Exclude<keyof Needs, "unfinished">): Key[] =>
    batch.flatMap(({ conversationId, needs }) => needs[need]?.map((id): Key => [conversationId, id]) ?? []);
  const unfinished = batch.filter(({ needs }) => needs.unfinished);

  const queuedPrompts: Key[] = [];
  for (const where of [...byKey(turns, keys("turns")), ...byStatus(turns, unfinished, IS_UNSETTLED)]) {
    for (const row of await db.select().from(turns).where(where)) {
      states.get(row.conversationId)?.turns.set(row.id, row);
      if (row.status === "queued" && row.promptId) queuedPrompts.push([row.conversationId, row.promptId]);
    }
  }
  for (const where of byKey(messages, [...keys("messageSizes"), ...queuedPrompts])) {
    for (const row of await selectWithoutContent(db, where)) {
      states.get(row.conversationId)?.messages.set(row.id, { row, whole: false, piece: null });
    }
  }
  for (const where of [...byKey(messages, keys("messages")), ...byStatus(messages, unfinished, IS_STREAMING)]) {
    for (const row of await selectCurrentMessages(db, where)) {
      states.get(row.conversationId)?.messages.set(row.id, { row, whole: true, piece: null });
    }
  }
  for (const where of byKey(producers, keys("producers"))) {
    for (const row of await db.select().from(producers).where(where)) {
      states.get(row.conversationId)?.producers.set(row.id, row.n);
    }
  }
  return new Map([...states].map(([id, state]) => [id, new Changeset(state, now)]));
}

function conversationIdsOf(mutations: Mutation<unknown>[]): SQL {
  return arrayOf(conversations.id, [...new Set(mutations.map(({ conversationId }) => conversationId))]);
}

// These two give one condition, or none when there is nothing to look for and the query can be spared.

function byKey(table: typeof messages | typeof turns | typeof producers, keys: Key[]): SQL[] {
  return keys.length ? [isOneOf([table.conversationId, table.id], keys)] : [];
}

function byStatus(table: typeof messages | typeof turns, mutations: Mutation<unknown>[], condition: SQL): SQL[] {
  return mutations.length ? [sql`${table.conversationId} = any(${conversationIdsOf(mutations)}) and ${condition}`] : [];
}

function selectWithoutContent(db: Db, where: SQL): Promise<MessageRow[]> {
  return db
    .select({ ...getTableColumns(messages), ...current, text: sql<string>`''`, data: sql<null>`null` })
    .from(messages)
    .leftJoinLateral(lastPiece, sql`true`)
    .where(where);
}
