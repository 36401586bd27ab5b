import { and, desc, eq, inArray, or, type SQL, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { type ConversationRow, conversations, type MessageRow, messages, searchEntries } from "../schema.ts";

type Found = Pick<MessageRow, "conversationId" | "ordinal" | "promptIndex"> & Pick<ConversationRow, "familyId">;

/** A prompt that is sent again has another ordinal, but the same place among the prompts. */
const placeOf = ({ familyId, ordinal, promptIndex }: Found): string =>
  `${familyId} ${promptIndex === null ? ordinal : `prompt ${promptIndex}`}`;

/** A message that several versions share is found only in the one that was active last, of those that `isSearched`. */
export async function withoutRepeats<Row extends Found>(
  db: Db,
  rows: Row[],
  isSearched: SQL | undefined,
): Promise<Row[]> {
  const related = rows.filter(({ familyId }) => familyId);
  if (related.length === 0) return rows;
  const among = <Value>(pick: (row: Row) => Value | null): Value[] => related.flatMap((row) => pick(row) ?? []);
  const { conversationId, ordinal, promptIndex, text, data } = messages;
  const digest = sql<string>`md5(${text} || coalesce(${data}, ''))`;
  const copies = await db
    .select({ conversationId, ordinal, promptIndex, digest, familyId: conversations.familyId })
    .from(conversations)
    .innerJoin(messages, eq(conversationId, conversations.id))
    .innerJoin(searchEntries, and(eq(searchEntries.conversationId, conversationId), eq(searchEntries.ordinal, ordinal)))
    .where(
      and(
        inArray(
          conversations.familyId,
          among((row) => row.familyId),
        ),
        or(
          inArray(
            ordinal,
            among((row) => row.ordinal),
          ),
          inArray(
            promptIndex,
            among((row) => row.promptIndex),
          ),
        ),
        isSearched,
      ),
    )
    .orderBy(desc(conversations.updatedAt), desc(conversations.serial));
  return rows.filter((row) => {
    const alike = copies.filter((copy) => placeOf(copy) === placeOf(row));
    const own = alike.find((copy) => copy.conversationId === row.conversationId);
    return !own || alike.find((copy) => copy.digest === own.digest) === own;
  });
}
