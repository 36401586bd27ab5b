import type { TurnKey } from "@rejoin/link";
import type { Clock } from "@rejoin/protocol";
import { and, desc, eq, isNotNull, isNull, not, sql } from "drizzle-orm";
import type { Database, Db } from "../database/database.ts";
import { type ConversationRow, conversations, hosts, IS_UNSETTLED, turns } from "../schema.ts";

const MAX_INTERRUPTED = 200;

export interface Lease extends TurnKey {
  /** A host's id, or a writer's name. */
  holder: string;
  isHostKnown: boolean;
  agent: string | null;
  lapsed: boolean;
}

type ReadyConversation = Pick<ConversationRow, "id" | "agent" | "hostId">;

interface AskedTurn {
  id: string;
  promptId: string;
  startsAfter: number;
}

/** The reads that the turn queue makes outside a commit. They are the server's own, so no access is checked. */
export class TurnLists {
  readonly #database: Database;
  readonly #clock: Clock;

  constructor(database: Database, clock: Clock) {
    this.#database = database;
    this.#clock = clock;
  }

  /** Every turn that a host or a writer holds. */
  readLeases(): Promise<Lease[]> {
    return this.#database.run(readLeases);
  }

  /** The conversations whose next turn waits only for a host. */
  listReadyToStart(): Promise<ReadyConversation[]> {
    return this.#database.run((db) => listReadyToStart(db, new Date(this.#clock.now())));
  }

  /** The latest turns of a user's conversations that were cut off because their host ended. */
  listInterrupted(ownerId: string): Promise<TurnKey[]> {
    return this.#database.run((db) => listInterrupted(db, ownerId));
  }

  /** The turn that last started with a prompt of its own. A continuation has none, and answers that turn's prompt. */
  findLastAsked(conversationId: string): Promise<AskedTurn | undefined> {
    return this.#database.run((db) => findLastAsked(db, conversationId));
  }
}

function readLeases(db: Db): Promise<Lease[]> {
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

function listReadyToStart(db: Db, now: Date): Promise<ReadyConversation[]> {
  const waits = sql`held or (not_before > ${now.toISOString()}::timestamptz) is true`;
  const { id, agent, hostId } = conversations;
  const ready = sql`${id} in (
    select conversation_id from ${turns} where ${IS_UNSETTLED} and author = 'driver'
    group by conversation_id having every(status = 'queued') and (bool_or(unprompted) or not bool_or(${waits})))`;
  return db.select({ id, agent, hostId }).from(conversations).where(ready).orderBy(id);
}

/** An agent that stops short says why, so a turn with no error was cut off by its host's end. */
function listInterrupted(db: Db, ownerId: string): Promise<TurnKey[]> {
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

async function findLastAsked(db: Db, conversationId: string): Promise<AskedTurn | undefined> {
  const [turn] = await db
    .select({ id: turns.id, promptId: turns.promptId, startsAfter: turns.startsAfter })
    .from(turns)
    .where(
      and(
        eq(turns.conversationId, conversationId),
        isNotNull(turns.promptId),
        isNotNull(turns.startsAfter),
        isNull(turns.steers),
      ),
    )
    .orderBy(desc(turns.seq))
    .limit(1);
  return turn as AskedTurn | undefined;
}
