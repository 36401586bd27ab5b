// The turns, across all conversations, that something is to be done about.
import type { TurnKey } from "@rejoin/link";
import { and, desc, eq, isNotNull, isNull, not, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { type ConversationRow, conversations, hosts, IS_UNSETTLED, turns } from "../schema.ts";

const MAX_INTERRUPTED = 200;

export interface Lease extends TurnKey {
  /** A host's id, or a writer's name. */
  holder: string;
  isHostKnown: boolean;
  agent: string | null;
  lapsed: boolean;
}

export type ReadyConversation = Pick<ConversationRow, "id" | "agent" | "hostId">;

export function readLeases(db: Db): Promise<Lease[]> {
  return db
    .select({
      conversationId: turns.conversationId,
      turnId: turns.id,
      holder: sql<string>`${turns.leaseHolder}`,
      isHostKnown: sql<boolean>`${hosts.id} is not null`,
      agent: conversations.agent,
      lapsed: sql<boolean>`${turns.leaseExpiresAt} <= clock_timestamp()`,
    })
    .from(turns)
    .innerJoin(conversations, eq(conversations.id, turns.conversationId))
    .leftJoin(hosts, eq(hosts.id, turns.leaseHolder))
    .where(isNotNull(turns.leaseHolder))
    .orderBy(turns.conversationId, turns.id);
}

export function listReadyToStart(db: Db, now: Date): Promise<ReadyConversation[]> {
  const waits = sql`held or (not_before > ${now.toISOString()}::timestamptz) is true`;
  const { id, agent, hostId } = conversations;
  const ready = sql`${id} in (
    select conversation_id from ${turns} where ${IS_UNSETTLED} and author = 'driver'
    group by conversation_id having every(status = 'queued') and (bool_or(unprompted) or not bool_or(${waits})))`;
  return db.select({ id, agent, hostId }).from(conversations).where(ready).orderBy(id);
}

/** An agent that stops short says why, so a turn with no error was cut off by its host's end. */
export function listInterrupted(db: Db, ownerId: string): Promise<TurnKey[]> {
  const isContinued = sql`exists (
    select from turns later where later.conversation_id = ${conversations.id} and status = 'queued' and not held)`;
  return db
    .select({ conversationId: conversations.id, turnId: turns.id })
    .from(conversations)
    .innerJoin(turns, and(eq(turns.conversationId, conversations.id), eq(turns.id, conversations.latestTurnId)))
    .where(
      and(
        and(eq(conversations.ownerId, ownerId), not(conversations.archived), not(conversations.deleted)),
        isNull(conversations.trashedAt),
        and(eq(turns.status, "interrupted"), isNull(turns.error), isNotNull(turns.clockOffsetMs), not(isContinued)),
      ),
    )
    .orderBy(desc(conversations.updatedAt))
    .limit(MAX_INTERRUPTED);
}
