import { and, desc, eq, inArray, type SQL } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { type ConversationRow, conversations, type MessageRow, messages, searchEntries } from "../schema.ts";

type Found = Pick<MessageRow, "conversationId" | "ordinal" | "createdAt" | "length"> &
  Pick<ConversationRow, "familyId">;

/** A message that several versions share is found only in the one that was active last, of those that `isSearched`. */
export async function withoutRepeats<Row extends Found>(
  db: Db,
  rows: Row[],
  isSearched: SQL | undefined,
): Promise<Row[]> {
  const related = rows.flatMap(({ familyId, ordinal }) => (familyId ? { familyId, ordinal } : []));
  if (related.length === 0) return rows;
  const { conversationId, ordinal, createdAt, length } = messages;
  const copies = await db
    .select({ conversationId, ordinal, createdAt, length, familyId: conversations.familyId })
    .from(conversations)
    .innerJoin(messages, eq(conversationId, conversations.id))
    .innerJoin(searchEntries, and(eq(searchEntries.conversationId, conversationId), eq(searchEntries.ordinal, ordinal)))
    .where(
      and(
        inArray(
          conversations.familyId,
          related.map((one) => one.familyId),
        ),
        inArray(
          ordinal,
          related.map((one) => one.ordinal),
        ),
        isSearched,
      ),
    )
    .orderBy(desc(conversations.updatedAt), desc(conversations.serial));
  const keyOf = (one: Found): string => `${one.familyId} ${one.ordinal} ${one.createdAt.getTime()} ${one.length}`;
  return rows.filter(
    (row) => (copies.find((copy) => keyOf(copy) === keyOf(row)) ?? row).conversationId === row.conversationId,
  );
}
