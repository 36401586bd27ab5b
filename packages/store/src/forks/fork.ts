import type { Origin } from "@rejoin/link";
import { RejoinError } from "@rejoin/protocol";
import { and, eq, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { currentEpoch } from "../epochs.ts";
import { measureFork } from "../quotas/measure.ts";
import type { Claim } from "../quotas/user-quota.ts";
import { assertAllowed, type UserAccess } from "../read/conversations.ts";
import { projectColumns } from "../records.ts";
import { type ConversationRow, conversations, messages, readMarks } from "../schema.ts";
import { copyRows } from "./copy-rows.ts";
import { type ForkPoint, findForkPoint } from "./fork-point.ts";

export interface NewFork
  extends Pick<ConversationRow, "id" | "agent" | "options" | "hostId" | "host" | "workspace" | "project"> {
  before: string | undefined;
}

/** Run it in a transaction. The source's lock keeps its rows still, and makes a repeat wait for the first. */
export async function fork(
  db: Db,
  access: UserAccess,
  { before, ...fields }: NewFork,
  now: Date,
  claim: Claim,
): Promise<ConversationRow> {
  const [source] = await db
    .select()
    .from(conversations)
    .where(eq(conversations.id, access.conversationId))
    .for("update");
  assertAllowed(source, access, "own");
  const [made] = await db.select().from(conversations).where(eq(conversations.id, fields.id));
  if (made?.forkedFrom?.conversationId === source.id && !made.deleted) return made;
  if (made) throw new RejoinError("conflict", `The conversation id "${fields.id}" has been used before.`);

  const { id } = fields;
  const { ownerId, head } = source;
  const title = before && (await isTitledBy(db, source, before)) ? "" : source.title;
  const point = await findForkPoint(db, source, before, now);
  claim(await measureFork(db, source.id, point.lastOrdinal));
  const isSamePlace = fields.hostId === (source.hostId ?? fields.hostId) && fields.workspace === source.workspace;
  const isSameAgent = fields.agent === source.agent && fields.options?.model === source.options?.model;
  await copyRows(db, { from: source.id, to: id, point, isSamePlace, isSameAgent, now });
  await db.insert(readMarks).values({ conversationId: id, userId: ownerId, seq: head });
  const [row] = await db
    .insert(conversations)
    .values({
      ...{ ...fields, ...projectColumns(fields.project), ownerId, title, head, createdAt: now, updatedAt: now },
      branch: isSamePlace ? source.branch : null,
      forkedFrom: { conversationId: source.id, before: before ?? null },
      familyId: source.familyId,
      origin: originOf(source, fields, point),
      epochs: sql`jsonb_build_array(jsonb_build_array(${currentEpoch}, 1))`,
      lastMessageOrdinal: point.lastOrdinal,
      lastTurnOrdinal: sql`(select coalesce(max(ordinal), 0) from turns where conversation_id = ${id})`,
      lastPromptIndex: sql`(select coalesce(max(prompt_index), 0) from messages where conversation_id = ${id})`,
      messageCount: sql`(select count(*) from messages where conversation_id = ${id})`,
      latestTurnId: sql`(select id from turns where conversation_id = ${id} and starts_after is not null and steers is null
        order by seq desc limit 1)`,
    })
    .returning();
  return row as ConversationRow;
}

/** Then the fork is left to be titled by the prompt that takes that one's place. */
async function isTitledBy(db: Db, { id, title }: ConversationRow, promptId: string): Promise<boolean> {
  const [first] = await db
    .select({ text: messages.text })
    .from(messages)
    .where(and(eq(messages.conversationId, id), eq(messages.id, promptId), eq(messages.promptIndex, 1)));
  const [line = ""] = first?.text.trim().split(/[\r\n]/, 1) ?? [];
  return title.endsWith("…") ? line.startsWith(title.slice(0, -1)) : line === title;
}

/** A fork that has never run has no backup of its own, and passes on the one that it was given. */
function originOf(source: ConversationRow, fork: Omit<NewFork, "before">, { cut }: ForkPoint): Origin | null {
  const backup = source.sourceAgent
    ? { conversationId: source.id, agent: source.sourceAgent, isMoved: false }
    : source.origin;
  if (!cut || !backup || backup.agent !== fork.agent) return null;
  const isEarlier = "until" in backup && backup.until < cut.until;
  const end = isEarlier ? { agentTurnId: backup.agentTurnId, until: backup.until } : {};
  return { ...backup, ...cut, ...end, isMoved: backup.isMoved || fork.workspace !== source.workspace };
}
