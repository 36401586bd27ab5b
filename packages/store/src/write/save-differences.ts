import { setImmediate } from "node:timers/promises";
import { eq, type SQLWrapper, sql } from "drizzle-orm";
import { insertAll, isOneOf, upsertAll } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import type { Hint, Hints } from "../hints.ts";
import { conversations, type MessageRow, messages, panes, pieces, producers, stars, turns } from "../schema.ts";
import { type Commit, commitOf, type Difference, relistedBy } from "./difference.ts";

/** Run it in the transaction that holds their conversations' locks. */
export async function saveDifferences(db: Db, all: Difference[], hints: Hints): Promise<Commit[]> {
  const changed = all.filter(({ isPublic }) => isPublic);
  const unlessEmpty = <Row>(rows: Row[], statement: (rows: Row[]) => SQLWrapper): Promise<unknown> | undefined =>
    rows.length > 0 ? db.execute(statement(rows)).execute() : undefined;
  const messageRows = (isNew: boolean): MessageRow[] =>
    all.flatMap(({ before, messages: rows }) =>
      rows.filter(({ ordinal }) => ordinal > before.lastMessageOrdinal === isNew),
    );

  // Sent together, so that the database need not wait for this process between them.
  const saved = Promise.all([
    unlessEmpty(
      all.flatMap(({ conversation, folded }) => folded.map((ordinal) => [conversation.id, ordinal])),
      (keys) => db.delete(pieces).where(isOneOf([pieces.conversationId, pieces.ordinal], keys)),
    ),
    // A plain insert is much quicker than one that is ready for a conflict.
    unlessEmpty(messageRows(true), (rows) => insertAll(messages, rows)),
    unlessEmpty(messageRows(false), (rows) => upsertAll(messages, [messages.conversationId, messages.id], rows)),
    unlessEmpty(
      all.flatMap((difference) => difference.pieces),
      (rows) => insertAll(pieces, rows),
    ),
    unlessEmpty(
      all.flatMap((difference) => difference.turns),
      (rows) => upsertAll(turns, [turns.conversationId, turns.id], rows),
    ),
    unlessEmpty(
      all.flatMap((difference) => difference.producers),
      (rows) => upsertAll(producers, [producers.conversationId, producers.id], rows),
    ),
    unlessEmpty(
      all.map((difference) => difference.conversation),
      (rows) => upsertAll(conversations, [conversations.id], rows),
    ),
    unlessEmpty(hints.areHeard ? changed : [], () => sql`select ${hints.notify(hintOf(changed))}`),
  ]);
  // Made while the database works.
  const [commits] = await Promise.all([setImmediate().then(() => changed.map(commitOf)), saved]);
  for (const { conversation } of changed.filter((difference) => difference.conversation.deleted)) {
    for (const table of [messages, pieces, turns, producers, stars, panes]) {
      await db.delete(table).where(eq(table.conversationId, conversation.id));
    }
  }

  return commits;
}

function hintOf(changed: Difference[]): Hint {
  return {
    changed: changed.map(({ conversation }) => conversation.id),
    relisted: [...new Set(changed.flatMap(relistedBy))],
  };
}
