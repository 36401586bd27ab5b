// What a conversation holds for one user. Each is an expression on a row of `conversations`.
import type { ListedConversation } from "@rejoin/protocol";
import { type SQL, sql } from "drizzle-orm";

/** Up to where they have read. A transcript was read in its agent, so it counts as read until they open it here. */
export const readSeq = (userId: string): SQL<number> =>
  sql`coalesce(
    (select seq from read_marks where conversation_id = conversations.id and user_id = ${userId}),
    case when conversations.reading is not null and conversations.agent is null then conversations.head else 0 end
  )`.mapWith(Number);

/** An answer counts once it has stopped streaming, or one that its writer abandoned could never be read. */
export const isUnread = (userId: string): SQL<boolean> => sql`exists (
  select from messages where conversation_id = conversations.id and seq > ${readSeq(userId)}
    and role = 'assistant' and status <> 'streaming' and not deleted)`;

export const isRunning = sql<boolean>`exists (
  select from turns where conversation_id = conversations.id and status = 'running')`;

/** A turn of its is free to start, and so is waiting for its machine or a reset, unless another is running. */
export const isQueued = sql<boolean>`exists (
  select from turns where conversation_id = conversations.id and status = 'queued' and not held)`;

/** Someone who may only read can do nothing about it. */
export const isHeld = (userId: string): SQL<boolean> => sql`(
  (conversations.owner_id = ${userId} or conversations.members ->> ${userId}::text = 'write')
  and exists (select from turns where conversation_id = conversations.id and status = 'queued' and held))`;

/** A request needs them until it is answered, and a turn that broke off until they have seen it. */
export const needsYou = (userId: string): SQL<ListedConversation["needsYou"]> => sql`case
  when conversations.owner_id = ${userId} and exists (
    select from messages where conversation_id = conversations.id and status = 'streaming' and kind = 'permission'
  ) then 'permission'
  when not ${isRunning} and not ${isQueued} then (
    select status from turns
    where conversation_id = conversations.id and (id = conversations.latest_turn_id or ordinal = conversations.last_turn_ordinal)
      and status in ('failed', 'interrupted') and seq > ${readSeq(userId)}
    limit 1
  ) end`;

/** It follows the last answer that they have seen whole, so an edit further up does not move it. */
export const firstUnreadId = (userId: string): SQL<string | null> => sql`case when ${isUnread(userId)} then (
  select id from messages
  where conversation_id = conversations.id and not deleted and kind <> 'marker'
    and (seq > ${readSeq(userId)} or status = 'streaming')
    and ordinal > coalesce((
      select ordinal from messages
      where conversation_id = conversations.id and seq <= ${readSeq(userId)}
        and role <> 'user' and status <> 'streaming' and not deleted
      order by ordinal desc limit 1), 0)
  order by ordinal limit 1) end`;
