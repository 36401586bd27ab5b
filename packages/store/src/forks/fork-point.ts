// Which of a conversation's rows a fork takes, and where that point is in its agent's session.
import type { Cut } from "@rejoin/link";
import { isPrompt, RejoinError } from "@rejoin/protocol";
import { and, desc, eq, lte, ne, not, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { type ConversationRow, messages, type TurnRow, turns } from "../schema.ts";

export interface ForkPoint {
  /** It takes the messages up to this one, */
  lastOrdinal: number;
  /** but for these prompts, which were sent by then and read later, or not yet. */
  laterPromptIds: string[];
  /** All that has been read is taken, and so are the turns that said nothing. */
  isWhole: boolean;
  /** Null if the agent has answered nothing before it, or its session cannot be cut there. */
  cut: Cut | null;
}

const onHost = (time: Date, turn: TurnRow | undefined): number => time.getTime() + (turn?.clockOffsetMs ?? 0);

/** It goes by reading order, as `inReadingOrder` gives it. */
export async function findForkPoint(
  db: Db,
  source: ConversationRow,
  before: string | undefined,
  now: Date,
): Promise<ForkPoint> {
  const isIts = and(eq(messages.conversationId, source.id), not(messages.deleted));
  const columns = {
    role: messages.role,
    kind: messages.kind,
    ordinal: messages.ordinal,
    turnId: messages.turnId,
    createdAt: messages.createdAt,
  };
  const [prompt] = before
    ? await db
        .select(columns)
        .from(messages)
        .where(and(isIts, eq(messages.id, before)))
    : [];
  if (before && !(prompt && isPrompt(prompt)))
    throw new RejoinError("invalid_query", "before: is not a prompt of this conversation");

  const all = await db.select().from(turns).where(eq(turns.conversationId, source.id)).orderBy(turns.seq);
  const find = (id: string | null | undefined): TurnRow | undefined => all.find((one) => one.id === id);
  const turn = find(prompt?.turnId);
  const hasBeenRead = prompt && turn?.status !== "queued";
  const lastOrdinal = hasBeenRead ? Math.max(prompt.ordinal - 1, turn?.startsAfter ?? 0) : source.lastMessageOrdinal;
  const isLater = ({ status, startsAfter, ordinal }: TurnRow): boolean =>
    status === "queued" ||
    (Boolean(hasBeenRead) &&
      ((startsAfter ?? 0) > lastOrdinal || (startsAfter === lastOrdinal && ordinal >= (turn?.ordinal ?? 0))));
  const laterPromptIds = all.filter(isLater).flatMap(({ promptId }) => promptId ?? []);

  const [answer] = await db
    .select(columns)
    .from(messages)
    .where(
      and(
        isIts,
        lte(messages.ordinal, lastOrdinal),
        eq(messages.role, "assistant"),
        ne(messages.author, "writer"),
        ne(messages.kind, "permission"),
        // What a slash command shows, such as a compaction, need not be an answer in the session.
        sql`not exists (select from turns join messages command
          on (command.conversation_id, command.id) = (turns.conversation_id, turns.prompt_id)
          where turns.conversation_id = ${source.id} and turns.id = messages.turn_id and starts_with(command.text, '/'))`,
      ),
    )
    .orderBy(desc(messages.ordinal))
    .limit(1);
  const answered = find(answer?.turnId);
  // An imported prompt has its line's very time.
  const began = turn?.author === "driver" ? turn.startedAt : prompt?.createdAt;
  const timed = turn?.clockOffsetMs === null && turn.author === "driver" ? answered : turn;
  const cut = answer && {
    agentTurnId: (hasBeenRead && turn?.agentTurnId) || null,
    until: hasBeenRead && began ? onHost(began, timed) : onHost(now, answered),
    since: onHost(answered?.startedAt ?? answer.createdAt, answered),
  };
  // A steer begins no turn in the session, so nothing there says what came before it.
  const isSteer = hasBeenRead && turn?.steers;
  return { lastOrdinal, laterPromptIds, isWhole: !hasBeenRead, cut: isSteer ? null : (cut ?? null) };
}
