import { and, desc, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { type ConversationRow, conversations, type MessageRow, messages, searchEntries } from "../schema.ts";

type Found = Pick<MessageRow, "conversationId" | "ordinal"> & Pick<ConversationRow, "familyId">;

/** A message that several versions share is found only in the one that was active last, of those that `isSearched`. */
export async function withoutRepeats<Row extends Found>(
  db: Db,
  rows: Row[],
  isSearched: SQL | undefined,
): Promise<Row[]> {
  const related = rows.flatMap(({ familyId, ordinal }) => (familyId ? { familyId, ordinal } : []));
  if (related.length === 0) return rows;
  const { conversationId, ordinal, text, data } = messages;
  // By content, so that a prompt which was sent again counts as the same.
  const digest = sql<string>`md5(${text} || coalesce(${data}, ''))`;
  const copies = await db
    .select({ conversationId, ordinal, digest, familyId: conversations.familyId })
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
  return rows.filter((row) => {
    const alike = copies.filter((copy) => copy.familyId === row.familyId && copy.ordinal === row.ordinal);
    const own = alike.find((copy) => copy.conversationId === row.conversationId);
    return !own || alike.find((copy) => copy.digest === own.digest) === own;
  });
}
