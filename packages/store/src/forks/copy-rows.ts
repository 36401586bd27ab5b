// Copies a conversation's rows to its fork, inside the database. Ids, ordinals and positions stay as they are.

import { IMPORTED_ID_PREFIX } from "@rejoin/protocol";
import { and, eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import { UNUSED_LIFETIME_MS } from "../attachments.ts";
import { arrayOf } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { selectCurrentMessages } from "../read/current-messages.ts";
import { attachments, messages, stars, turns } from "../schema.ts";
import type { ForkPoint } from "./fork-point.ts";

interface Copy {
  from: string;
  to: string;
  point: ForkPoint;
  isSamePlace: boolean;
  /** It asks the same provider, so a usage limit still holds. */
  isSameAgent: boolean;
  now: Date;
}

export async function copyRows(db: Db, { from, to, point, isSamePlace, isSameAgent, now }: Copy): Promise<void> {
  const copy = (table: PgTable, where: SQL, changes: Record<string, SQL>): Promise<unknown> => {
    const names = Object.values(getTableColumns(table)).map(({ name }) => name);
    const values = names.map((name) =>
      name === "conversation_id" ? sql`${to}` : (changes[name] ?? sql.identifier(name)),
    );
    const columns = sql.join(
      names.map((name) => sql.identifier(name)),
      sql`, `,
    );
    return db.execute(sql`insert into ${table} (${columns})
      select ${sql.join(values, sql`, `)} from ${table} where conversation_id = ${from} and ${where}`);
  };
  // The fork will have a transcript of its own, and only that one's rows may have imported ids.
  const renamed = (name: string): SQL => {
    const id = sql.identifier(name);
    return sql`case when starts_with(${id}, ${IMPORTED_ID_PREFIX}) then ${`${to.slice(0, 12)}-`} || ${id} else ${id} end`;
  };
  const later = arrayOf(messages.id, point.laterPromptIds);
  const isTaken = sql`not deleted and ordinal <= ${point.lastOrdinal} and id <> all(${later})`;
  await copy(messages, isTaken, { id: renamed("id"), turn_id: renamed("turn_id") });

  const isShown = sql`${renamed("id")} in (select turn_id from ${messages} where conversation_id = ${to})`;
  await copy(turns, point.isWhole ? sql`(${isShown} or starts_after is not null)` : isShown, {
    id: renamed("id"),
    inherited: sql`true`,
    status: sql`case when status in ('queued', 'running') then 'interrupted' else status end`,
    error: sql`case when status = 'running' then 'This version was made while the turn was still running.' else error end`,
    completed_at: sql`coalesce(completed_at, ${now.toISOString()}::timestamptz)`,
    delivered: sql`false`,
    lease_holder: sql`null`,
    lease_expires_at: sql`null`,
    ...(!isSameAgent && { usage_limit: sql`null` }),
    // Restoring one of its checkpoints would change a folder in which the fork does not work.
    ...(!isSamePlace && { changes: sql`jsonb_set(changes::jsonb, '{checkpointId}', 'null')::text` }),
  });
  await closeStreaming(db, from, to);

  const isCopied = sql`${renamed("message_id")} in (select id from ${messages} where conversation_id = ${to})`;
  await copy(stars, isCopied, { message_id: renamed("message_id") });
  // The sweep keeps those that the fork's prompts name. Until then the prompt that was left out can be sent again.
  const expiresAt = new Date(now.getTime() + UNUSED_LIFETIME_MS);
  await copy(attachments, sql`true`, { expires_at: sql`${expiresAt.toISOString()}::timestamptz` });
}

/** Nobody will finish them in the fork. What has been appended to them is still in pieces. */
async function closeStreaming(db: Db, from: string, to: string): Promise<void> {
  const isStreaming = and(eq(messages.conversationId, from), sql`${messages.status} = 'streaming'`);
  for (const { ordinal, kind, text, length, bytes, data } of await selectCurrentMessages(db, isStreaming)) {
    await db
      .update(messages)
      .set({
        text,
        length,
        bytes,
        status: "interrupted",
        data: kind === "permission" && data ? { ...data, state: "expired" } : data,
      })
      .where(and(eq(messages.conversationId, to), eq(messages.ordinal, ordinal)));
  }
}
