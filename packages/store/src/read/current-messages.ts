import { and, desc, eq, getTableColumns, gt, type SQL, sql } from "drizzle-orm";
import { QueryBuilder } from "drizzle-orm/pg-core";
import type { Db } from "../database/database.ts";
import { type MessageRow, messages, pieces } from "../schema.ts";

// Pieces always follow their row, and only a streaming message has any.
const belongsToMessage = and(
  sql`${messages.status} = 'streaming'`,
  eq(pieces.conversationId, messages.conversationId),
  gt(pieces.seq, messages.seq),
  eq(pieces.ordinal, messages.ordinal),
);

/** To be joined laterally to `messages`. */
export const lastPiece = new QueryBuilder()
  .select({ seq: pieces.seq, length: pieces.length, bytes: pieces.bytes, updatedAt: pieces.updatedAt })
  .from(pieces)
  .where(belongsToMessage)
  .orderBy(desc(pieces.seq))
  .limit(1)
  .as("last_piece");

/** A message's columns as they stand once its pieces are counted. */
export const current = {
  seq: sql`coalesce(${lastPiece.seq}, ${messages.seq})`.mapWith(messages.seq),
  length: sql`coalesce(${lastPiece.length}, ${messages.length})`.mapWith(messages.length),
  bytes: sql`coalesce(${lastPiece.bytes}, ${messages.bytes})`.mapWith(messages.bytes),
  updatedAt: sql`coalesce(${lastPiece.updatedAt}, ${messages.updatedAt})`.mapWith(messages.updatedAt),
  text: sql`${messages.text} || coalesce(
    (select string_agg(${pieces.text}, '' order by ${pieces.seq}) from ${pieces} where ${belongsToMessage}), ''
  )`.mapWith(messages.text),
};

/** Messages with their pieces joined on, oldest first. */
export function selectCurrentMessages(db: Db, where: SQL | undefined): Promise<MessageRow[]> {
  return db
    .select({ ...getTableColumns(messages), ...current })
    .from(messages)
    .leftJoinLateral(lastPiece, sql`true`)
    .where(where)
    .orderBy(messages.ordinal);
}
