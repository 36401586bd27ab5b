import { newId, type OptionValues, type Project, RejoinError } from "@rejoin/protocol";
import { eq } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import type { Claim } from "../quotas/user-quota.ts";
import { WEIGHTS } from "../quotas/weights.ts";
import { projectColumns } from "../records.ts";
import { type ConversationRow, conversations } from "../schema.ts";

export interface NewConversation {
  id?: string;
  title?: string;
  endUser?: string;
  workspace?: string | null;
  project?: Project | null;
  agent?: string | null;
  options?: OptionValues;
  hostId?: string;
  host?: string;
}

/** Creating one's own conversation again returns it unchanged, so that the request can be resent. */
export async function insertConversation(
  db: Db,
  ownerId: string,
  fields: NewConversation,
  now: Date,
  claim: Claim,
): Promise<ConversationRow> {
  const { id = newId(), title = "", endUser, workspace, project = null, agent, options, hostId, host } = fields;
  const find = async (): Promise<ConversationRow | undefined> =>
    (await db.select().from(conversations).where(eq(conversations.id, id)))[0];
  const insert = async (): Promise<ConversationRow | undefined> => {
    claim(WEIGHTS.conversation);
    const given = { id, ownerId, endUser, title, workspace, agent, options, hostId, host, ...projectColumns(project) };
    const values = { ...given, createdAt: now, updatedAt: now };
    return (await db.insert(conversations).values(values).onConflictDoNothing().returning())[0];
  };
  // Another request with this id can insert it between the first two steps.
  const row = (await find()) ?? (await insert()) ?? (await find());
  if (row && !row.deleted && row.ownerId === ownerId) return row;
  throw new RejoinError("conflict", `The conversation id "${id}" has been used before.`);
}
