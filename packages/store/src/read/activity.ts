// What each of a list's conversations is doing, or has done, for a screen that shows many at a glance.
import {
  type Activity,
  describeCall,
  describeChange,
  type ListedConversation,
  type Message,
  shortPath,
  typedContent,
} from "@rejoin/protocol";
import { and, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { toMessage } from "../records.ts";
import { conversations, messages, turns } from "../schema.ts";
import { readSeq } from "./attention.ts";
import { selectCurrentMessages } from "./current-messages.ts";
import { findChangedPaths } from "./work.ts";

/** A longer request is answered in its conversation. None is ever shown in part. */
const MAX_REQUEST_BYTES = 20_000;
/** A larger message is not read for the sake of one line. */
const MAX_STEP_BYTES = 200_000;
const MAX_WORDS_LENGTH = 400;
const MAX_LINE_LENGTH = 160;
const NAMED_PATHS = 3;
/** How far back from its end a conversation is searched for its last words and its plan. */
const RECENT_MESSAGES = 500;

type Content = Pick<Message, "kind" | "data" | "status">;

const clip = (text: string): string => text.slice(0, MAX_LINE_LENGTH).toWellFormed();

/** A value of the newest message that passes. What a member has written is not the agent's. */
const ofLast = (value: string, condition: SQL): SQL => sql`(
  select ${sql.raw(value)} from messages
  where conversation_id = conversations.id and ordinal > conversations.last_message_ordinal - ${RECENT_MESSAGES}
    and not deleted and role <> 'user' and coalesce(user_id, conversations.owner_id) = conversations.owner_id and ${condition}
  order by ordinal desc limit 1)`;
const ofRunning = (column: string): SQL =>
  sql`(select ${sql.raw(column)} from turns where conversation_id = conversations.id and status = 'running' limit 1)`;
const contentOfLast = (condition: SQL): SQL<Content | null> =>
  ofLast(
    `'{"kind":' || to_json(kind) || ',"status":"' || status || '","data":' ||
      coalesce(case when bytes < ${MAX_STEP_BYTES} then data end, 'null') || '}'`,
    sql`turn_id = ${ofRunning("id")} and ${condition}`,
  ).mapWith(JSON.parse);

export async function withActivity(
  db: Db,
  userId: string,
  listed: ListedConversation[],
  namesFiles = false,
): Promise<ListedConversation[]> {
  if (listed.length === 0) return listed;
  const idsOf = (isWanted: (one: ListedConversation) => unknown): string[] =>
    listed.filter(isWanted).map(({ id }) => id);
  const facts = await db
    .select({
      id: conversations.id,
      readSeq: readSeq(userId),
      since: ofRunning("started_at").mapWith(turns.startedAt),
      step: contentOfLast(sql`role <> 'system' and (kind <> 'permission' or status = 'streaming')`),
      plan: contentOfLast(sql`kind = 'plan'`),
      continuesAt: sql`(
        select min(not_before) from turns where conversation_id = conversations.id and status = 'queued')`.mapWith(
        turns.notBefore,
      ),
      lastWords: ofLast(
        `left(text, ${MAX_WORDS_LENGTH})`,
        sql`role = 'assistant' and kind = 'text' and status <> 'streaming' and seq > ${readSeq(userId)}`,
      ).mapWith(messages.text),
      error: sql`(
        select error from turns where conversation_id = conversations.id and status in ('failed', 'interrupted')
          and (id = conversations.latest_turn_id or ordinal = conversations.last_turn_ordinal) limit 1)`.mapWith(
        turns.error,
      ),
    })
    .from(conversations)
    .where(inArray(conversations.id, idsOf(Boolean)));
  const ended = idsOf(({ running }) => !running);
  const changed = await findChangedPaths(
    db,
    new Map(facts.filter(({ id }) => ended.includes(id)).map((one) => [one.id, one.readSeq])),
  );
  const requests = await findRequests(
    db,
    idsOf(({ needsYou }) => needsYou === "permission"),
  );

  return listed.map((conversation) => {
    const { id, running, needsYou } = conversation;
    const { since, step, plan, continuesAt, lastWords, error } = facts.find((one) => one.id === id) ?? {};
    const { paths = [], count = 0 } = changed.get(id) ?? {};
    const activity: Activity = {
      request: requests.get(id) ?? [],
      since: since?.toISOString() ?? null,
      step: step ? describeStep(step) : null,
      planStep: plan ? describePlanStep(plan) : null,
      continuesAt: continuesAt?.toISOString() ?? null,
      error: needsYou && error ? clip(error) : null,
      lastWords: running ? null : (lastWords ?? null),
      files: count,
      paths: namesFiles ? paths.slice(0, NAMED_PATHS).map((path) => clip(shortPath(path))) : [],
    };
    return { ...conversation, activity };
  });
}

function describeStep(message: Content): string | null {
  const content = typedContent(message);
  if (content?.kind === "tool") return clip(describeCall(content.data));
  if (content?.kind === "diff") return clip(describeChange(content.data, message.status, shortPath));
  if (message.kind === "permission") return "Waiting for its owner's answer";
  if (message.kind === "reasoning") return "Thinking";
  return message.kind === "text" ? "Writing" : null;
}

function describePlanStep(message: Content): string | null {
  const content = typedContent(message);
  const entries = content?.kind === "plan" ? content.data.entries : [];
  const index = entries.findIndex(({ state }) => state === "running");
  return index < 0 ? null : clip(`Step ${index + 1} of ${entries.length}: ${entries[index]?.text}`);
}

/** Of each conversation, the oldest. */
async function findRequests(db: Db, ids: string[]): Promise<Map<string, Message[]>> {
  if (ids.length === 0) return new Map();
  const rows = await selectCurrentMessages(
    db,
    and(
      inArray(messages.conversationId, ids),
      eq(messages.status, "streaming"),
      inArray(messages.kind, ["permission", "diff"]),
    ),
  );
  return new Map(
    ids.map((id) => {
      const open = rows.filter(({ conversationId }) => conversationId === id);
      const request = open.find(({ kind }) => kind === "permission");
      const edits = open.filter(({ kind, data }) => kind === "diff" && data?.callId === request?.data?.callId);
      const all = request ? [request, ...edits] : [];
      return [id, all.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_REQUEST_BYTES ? [] : all.map(toMessage)];
    }),
  );
}
