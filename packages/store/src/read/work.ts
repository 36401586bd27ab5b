// What was done in a conversation after some position, counted from its rows.
import { type Message, TOOL_NAMES, type Work } from "@rejoin/protocol";
import { and, desc, eq, gt, isNotNull, not, or, type SQL, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { toMessage } from "../records.ts";
import { messages, turns } from "../schema.ts";
import { findConversation, type UserAccess } from "./conversations.ts";

/** A call's name and state, and a diff's path, come before their large fields, which are then never read. */
const HEAD_LENGTH = 16_000;
/** A plan is looked for at each change of a turn that may have none. */
const MESSAGES_SINCE_A_PLAN = 3000;

/** A text field of a message's `data`, as JSON. */
const fieldOf = (name: string): SQL<string | null> =>
  sql`substring(left(${messages.data}, ${HEAD_LENGTH}) from ${`"${name}":("(?:[^"\\\\]|\\\\.)*")`})`;

export async function sumWork(db: Db, access: UserAccess, after: number, now: Date): Promise<Work> {
  const { id } = await findConversation(db, access);
  const commandNames = TOOL_NAMES.command.split(" ").map((name) => `"${name}"`);
  const [commands] = await db
    .select({
      all: sql`count(*)`.mapWith(Number),
      failed: sql`count(*) filter (where ${fieldOf("state")} = '"failed"')`.mapWith(Number),
    })
    .from(messages)
    .where(
      and(
        eq(messages.conversationId, id),
        gt(messages.seq, after),
        eq(messages.kind, "tool"),
        not(messages.deleted),
        sql`lower(${fieldOf("name")}) in ${commandNames}`,
      ),
    );
  const { startedAt, completedAt, status } = turns;
  const ran = await db
    .select({ startedAt, completedAt })
    .from(turns)
    .where(and(eq(turns.conversationId, id), or(gt(turns.seq, after), eq(status, "running")), hasRun));
  const paths = await findChangedPaths(db, new Map([[id, after]]));
  return {
    turns: ran.length,
    commands: commands?.all ?? 0,
    failedCommands: commands?.failed ?? 0,
    files: paths.get(id)?.count ?? 0,
    ms: ran.reduce((sum, turn) => sum + Math.max(0, +(turn.completedAt ?? now) - +turn.startedAt), 0),
  };
}

export async function findPlan(db: Db, access: UserAccess): Promise<Message | null> {
  const { id, lastMessageOrdinal } = await findConversation(db, access);
  const [plan] = await db
    .select()
    .from(messages)
    .where(
      and(
        eq(messages.conversationId, id),
        gt(messages.ordinal, lastMessageOrdinal - MESSAGES_SINCE_A_PLAN),
        eq(messages.kind, "plan"),
        not(messages.deleted),
        sql`${messages.turnId} in (select id from turns where conversation_id = ${id} and status = 'running')`,
      ),
    )
    .orderBy(desc(messages.ordinal))
    .limit(1);
  return plan ? toMessage(plan) : null;
}

/** Not one that waits, was withdrawn, only corrected another, or ran in another version. */
const hasRun = sql`${turns.status} <> 'queued' and (${turns.promptId} is null or ${turns.startsAfter} is not null)
  and ${turns.steers} is null and not ${turns.inherited}`;

/** `count` can be more than are named, since a turn's own list is cut. */
export interface ChangedPaths {
  paths: string[];
  count: number;
}

/** By conversation. A turn's checkpoints know of every change. Where there are none, its diffs tell of some. */
export async function findChangedPaths(db: Db, positions: Map<string, number>): Promise<Map<string, ChangedPaths>> {
  const changed = new Map<string, ChangedPaths>();
  if (positions.size === 0) return changed;
  const since = (table: typeof turns | typeof messages): SQL | undefined =>
    or(...[...positions].map(([id, after]) => and(eq(table.conversationId, id), gt(table.seq, after))));
  const counted = await db
    .select({ id: turns.conversationId, turnId: turns.id, changes: turns.changes, details: turns.changeDetails })
    .from(turns)
    .where(and(since(turns), isNotNull(turns.changes), not(turns.inherited)));
  const diffs = await db
    .selectDistinct({ id: messages.conversationId, turnId: messages.turnId, path: fieldOf("path") })
    .from(messages)
    .where(and(since(messages), eq(messages.kind, "diff"), eq(messages.status, "complete"), not(messages.deleted)));

  for (const id of positions.keys()) {
    const known = counted.filter((turn) => turn.id === id && turn.changes?.totals);
    const paths = new Set(known.flatMap(({ details }) => details?.files.map(({ path }) => path) ?? []));
    const listed = [...paths];
    for (const diff of diffs) {
      if (diff.id !== id || !diff.path || known.some(({ turnId }) => turnId === diff.turnId)) continue;
      const path: string = JSON.parse(diff.path);
      if (!listed.some((relative) => path.endsWith(`/${relative}`))) paths.add(path);
    }
    const most = Math.max(0, ...known.map(({ changes }) => changes?.totals?.files ?? 0));
    changed.set(id, { paths: [...paths], count: Math.max(paths.size, most) });
  }
  return changed;
}
