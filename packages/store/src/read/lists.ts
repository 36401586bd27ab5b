import { type ListedConversation, RejoinError, type RouteReply } from "@rejoin/protocol";
import {
  and,
  count,
  desc,
  eq,
  getTableColumns,
  inArray,
  isNotNull,
  isNull,
  max,
  not,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { Db } from "../database/database.ts";
import { escapeText } from "../exact-text.ts";
import { isPinned } from "../list-pins.ts";
import { toConversation } from "../records.ts";
import { conversations, IS_UNSETTLED, transcripts } from "../schema.ts";
import { foldedIncludes } from "../search/fold.ts";
import { withActivity } from "./activity.ts";
import { isHeld, isQueued, isRunning, isUnread, needsYou } from "./attention.ts";

/** As `projectNameOf` gives it. */
const projectName = sql`coalesce(${conversations.projectName}, ${conversations.workspace}, '')`.mapWith(
  conversations.title,
);

const agentOf = sql<string | null>`coalesce(${conversations.sourceAgent}, ${conversations.agent})`;

/** An answer or a failure that is still unseen after so many other conversations is no longer news. */
const NEWSWORTHY = 200;

export interface ListFilter {
  archived?: boolean;
  /** True gives the user's own trash, which is otherwise left out. */
  trashed?: boolean;
  gone?: boolean;
  subagents?: boolean;
  versions?: boolean;
  familyId?: string;
  endUser?: string;
  ids?: string[];
  project?: string;
  workspace?: string;
  /** True leaves out those that have no message. */
  used?: boolean;
  agent?: string;
  held?: boolean;
  pinned?: boolean;
  host?: string;
  state?: "needs-you" | "news";
  title?: string;
}

export interface ListQuery extends ListFilter {
  /** Only the server's owner may know which files a turn has changed. */
  namesFiles?: boolean;
  limit: number;
  cursor?: string;
}

export interface ConversationList {
  conversations: ListedConversation[];
  cursor: string | null;
}

/** Most recently active first, or in the trash, most recently moved there. */
export async function listConversations(db: Db, userId: string, query: ListQuery): Promise<ConversationList> {
  const attention = {
    running: isRunning,
    queued: isQueued,
    unread: isUnread(userId),
    needsYou: needsYou(userId),
    held: isHeld(userId),
  };
  const time = query.trashed ? conversations.trashedAt : conversations.updatedAt;
  const rows = await db
    .select({ ...getTableColumns(conversations), attention })
    .from(conversations)
    .where(and(listedFor(userId, query), query.cursor === undefined ? undefined : olderThan(query.cursor, false, time)))
    .orderBy(desc(time), desc(conversations.serial))
    .limit(query.limit + 1);
  const last = rows.length > query.limit ? rows[query.limit - 1] : undefined;
  const listed = rows.slice(0, query.limit).map((row) => ({ ...toConversation(row), ...row.attention }));
  return {
    conversations: query.state ? await withActivity(db, userId, listed, query.namesFiles) : listed,
    cursor: last ? cursorAt({ ...last, updatedAt: last.trashedAt ?? last.updatedAt }) : null,
  };
}

export const cursorAt = ({ updatedAt, serial }: { updatedAt: Date; serial: number }): string =>
  `${updatedAt.getTime()}-${serial}`;

/** With `orSame`, the conversation that the cursor was made from is included. */
export function olderThan(cursor: string, orSame = false, column: PgColumn = conversations.updatedAt): SQL {
  const [, updatedAt, serial] = /^(\d{1,14})-(\d{1,15})$/.exec(cursor) ?? [];
  if (!serial) throw new RejoinError("invalid_query", "cursor: is not one that this list gave out");
  const time = new Date(Number(updatedAt)).toISOString();
  return sql`(${column}, ${conversations.serial}) ${sql.raw(orSame ? "<=" : "<")} (${time}::timestamptz, ${serial}::bigint)`;
}

/** By the time of each one's latest conversation. Those with no project are together under the empty name. */
export function listProjects(
  db: Db,
  userId: string,
  filter: ListFilter,
): Promise<RouteReply<"listProjects">["projects"]> {
  return db
    .select({ name: projectName, conversations: count() })
    .from(conversations)
    .where(listedFor(userId, filter))
    .groupBy(projectName)
    .orderBy(desc(max(conversations.updatedAt)), projectName);
}

/** The conversations that a user may see, and that pass a filter. */
export function listedFor(
  userId: string,
  {
    archived,
    trashed,
    gone,
    subagents,
    versions,
    familyId,
    endUser,
    ids,
    project,
    workspace,
    used,
    agent,
    held,
    pinned,
    host,
    state,
    title,
  }: ListFilter,
): SQL | undefined {
  const visible = and(
    or(eq(conversations.ownerId, userId), sql`${conversations.members} ? ${userId}`),
    not(conversations.deleted),
    trashed
      ? and(isNotNull(conversations.trashedAt), eq(conversations.ownerId, userId))
      : isNull(conversations.trashedAt),
  );
  // Only its owner is shown the way from a parent to its subagents.
  const reachableFromParents = sql`
    select child.id from ${transcripts} child join ${conversations} parent on parent.id = child.parent_id
    where not parent.deleted and parent.owner_id = ${userId} and parent.id <> child.id
      ${gone ? sql`and parent.disk <> 'present'` : sql``}
      ${trashed ? sql`and parent.trashed_at <= ${conversations.trashedAt}` : sql``}`;
  const superseded = sql`
    select id from (
      select id, row_number() over (partition by family_id order by updated_at desc, serial desc) as place
      from ${conversations} where family_id is not null and ${visible}
    ) as ranked where place > 1`;
  return and(
    visible,
    versions === false ? sql`(${conversations.id} not in (${superseded}) or ${isRunning})` : undefined,
    familyId === undefined ? undefined : eq(conversations.familyId, familyId),
    endUser === undefined ? undefined : eq(conversations.endUser, endUser),
    ids && inArray(conversations.id, ids),
    archived === undefined ? undefined : eq(conversations.archived, archived),
    gone === undefined ? undefined : sql`(coalesce(${conversations.disk}, 'present') <> 'present') = ${gone}`,
    subagents === false ? sql`${conversations.id} not in (${reachableFromParents})` : undefined,
    project === undefined ? undefined : eq(projectName, escapeText(project)),
    workspace === undefined ? undefined : eq(conversations.workspace, workspace),
    used ? sql`${conversations.messageCount} > 0` : undefined,
    agent === undefined ? undefined : eq(agentOf, agent),
    held === undefined ? undefined : held ? isHeld(userId) : not(isHeld(userId)),
    pinned === undefined ? undefined : sql`(${isPinned(userId)}) = ${pinned}`,
    host === undefined ? undefined : eq(conversations.host, host),
    state && isInState(userId, state, visible),
    title ? foldedIncludes(conversations.title, escapeText(title)) : undefined,
  );
}

/** The candidates come from indexes, since the state of every conversation is too much to work out at each change. */
function isInState(userId: string, state: ListFilter["state"], visible: SQL | undefined): SQL {
  const candidates = sql`
    select conversation_id from messages where status = 'streaming' and kind = 'permission'
    union select conversation_id from turns where ${IS_UNSETTLED}
    union (select id from ${conversations} where ${visible} order by updated_at desc, serial desc limit ${NEWSWORTHY})`;
  const condition =
    state === "needs-you"
      ? sql`${needsYou(userId)} is not null`
      : sql`${needsYou(userId)} is null and (${isRunning} or ${isQueued} or ${isUnread(userId)})`;
  return sql`(${conversations.id} = any(array(${candidates})) and ${condition})`;
}
