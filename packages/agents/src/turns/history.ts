import { inReadingOrder, isPrompt, MAX_PAGE_ROWS, type Message, type Turn } from "@rejoin/protocol";
import type { MessageQuery, Page, PageQuery, Store } from "@rejoin/store";
import type { TurnKey, TurnRequest } from "../agent.ts";

// These bound what one turn reads from a conversation of any size.
const MAX_HISTORY_ROWS = 1000;
const MAX_HISTORY_LENGTH = 4 * 1024 * 1024;

interface History {
  messages: Message[];
  /** Older messages were left out. */
  isAbridged: boolean;
}

/** What a running turn is to answer. Its prompt is read by id, since any number of rows can have come after it. */
export async function readRequest(store: Store, turn: TurnKey): Promise<TurnRequest> {
  const access = { conversationId: turn.conversationId, userId: null };
  const asked = await store.findLastAsked(turn.conversationId);
  const [prompt] = asked ? (await store.readMessages(access, { around: asked.promptId, limit: 1 })).rows : [];
  if (!asked || !prompt) throw new Error("There is no prompt to answer.");

  const own = (query: PageQuery): Promise<Page<Message>> =>
    store.readMessages(access, { ...query, authors: ["driver"], roles: ["assistant", "system"] });
  const answerSoFar = asked.id === turn.turnId ? [] : (await readNewest(own, asked.startsAfter)).rows;
  const { messages, isAbridged } = await readHistory(store, turn.conversationId);
  return { ...turn, prompt, answerSoFar, earlier: earlierThan({ prompt, answerSoFar }, messages), isAbridged };
}

export function earlierThan(request: Pick<TurnRequest, "prompt" | "answerSoFar">, history: Message[]): Message[] {
  const own = new Set([request.prompt, ...request.answerSoFar].map(({ id }) => id));
  return history.filter(({ id }) => !own.has(id));
}

/** The newest messages, as an agent should see them: in reading order, without prompts that wait or came to nothing. */
export async function readHistory(
  store: Store,
  conversationId: string,
  filter: Pick<MessageQuery, "authors"> = {},
): Promise<History> {
  const access = { conversationId, userId: null };
  // Turns are read second, so that a prompt which is queued meanwhile is known to be queued.
  const { rows, hasMore } = await readNewest((query) => store.readMessages(access, { ...query, ...filter }));
  const turns = (await readNewest((query) => store.readTurns(access, query))).rows;
  return { messages: withoutAbandoned(inReadingOrder(rows, turns), turns), isAbridged: hasMore };
}

/** Thinking, and asking for permission, answer nothing. */
export function isAnswer({ role, kind, text }: Message): boolean {
  return role === "assistant" && kind !== "reasoning" && kind !== "permission" && (kind !== "text" || /\S/.test(text));
}

/** A prompt that was refused, or stopped before any answer, must not be sent along with the next. */
function withoutAbandoned(messages: Message[], turns: Turn[]): Message[] {
  const cutShort = new Set(turns.filter(({ status }) => status !== "completed").map(({ promptId }) => promptId));
  const exchange = messages.filter((message) => isPrompt(message) || isAnswer(message));
  const abandoned = new Set(
    exchange.filter((message, index) => cutShort.has(message.id) && exchange[index + 1]?.role !== "assistant"),
  );
  return messages.filter((message) => !abandoned.has(message));
}

async function readNewest<Row extends { ordinal: number }>(
  read: (query: PageQuery) => Promise<Page<Row>>,
  after = 0,
): Promise<Pick<Page<Row>, "rows" | "hasMore">> {
  const rows: Row[] = [];
  let length = 0;
  let before: number | undefined;
  for (;;) {
    const page = await read({ limit: Math.min(MAX_PAGE_ROWS, MAX_HISTORY_ROWS - rows.length), before });
    rows.unshift(...page.rows.filter(({ ordinal }) => ordinal > after));
    length += JSON.stringify(page.rows).length;
    before = page.range.from;
    const hasMore = page.hasMore && before > after;
    if (!hasMore || rows.length >= MAX_HISTORY_ROWS || length >= MAX_HISTORY_LENGTH) return { rows, hasMore };
  }
}
