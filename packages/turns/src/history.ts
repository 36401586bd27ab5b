import { earlierThan, isAnswer, isSlashCommand, type TurnKey, type TurnRequest } from "@rejoin/link";
import { inReadingOrder, isPrompt, MAX_PAGE_ROWS, type Message, RejoinError, type Turn } from "@rejoin/protocol";
import type { MessageQuery, Page, PageQuery, Store } from "@rejoin/store";
import { STOPPED_FOR_STEER } from "./queue.ts";

// These bound what one turn reads from a conversation of any size.
const MAX_HISTORY_ROWS = 1000;
const MAX_HISTORY_LENGTH = 4 * 1024 * 1024;
const RECENT_TURNS = 100;

/** Whose rows a coding agent is told of. A member can write messages too, and must not thereby give it orders. */
export const TRUSTED_AUTHORS: NonNullable<MessageQuery["authors"]> = ["driver", "importer"];

interface RecentMessages {
  messages: Message[];
  /** Older messages were left out. */
  isAbridged: boolean;
}

const NO_HISTORY: RecentMessages = { messages: [], isAbridged: false };

/** What a running turn is to answer. Its prompt is read by id, since any number of rows can have come after it. */
export async function readRequest(
  store: Store,
  turn: Pick<TurnRequest, keyof TurnKey | "isUnprompted">,
  withEarlier: boolean,
): Promise<TurnRequest> {
  const access = { conversationId: turn.conversationId, userId: null };
  const asked = await store.turnLists.findLastAsked(turn.conversationId);
  if (!asked) throw new RejoinError("not_found", "There is no prompt to answer.");
  const prompt = await store.getMessage(access, asked.promptId);
  const own = (query: PageQuery): Promise<Page<Message>> =>
    store.readMessages(access, { ...query, authors: ["driver"], roles: ["assistant", "system"] });
  const answerSoFar =
    asked.id === turn.turnId || turn.isUnprompted ? [] : (await readNewest(own, asked.startsAfter)).rows.map(inOutline);
  const { messages, isAbridged } = withEarlier ? await readHistory(store, turn.conversationId) : NO_HISTORY;
  const earlier = earlierThan({ prompt, answerSoFar }, messages);
  const request: TurnRequest = { ...turn, prompt, answerSoFar, steers: [], unreadSteers: [], earlier, isAbridged };
  if (withEarlier || turn.isUnprompted) return request;

  for (const { promptId, startsAfter, isOwn } of await readSteersCutShort(store, turn, asked.id)) {
    const steer = await store.getMessage(access, promptId);
    if (isOwn) request.steers.push(steer);
    else if (!showsNewRequest((await readNewest(own, startsAfter)).rows)) request.unreadSteers.push(steer);
  }
  return request;
}

/** Those that joined any turn since the last that finished. One is the prompt's own if it came after that had started. */
async function readSteersCutShort(
  store: Store,
  { conversationId, turnId }: TurnKey,
  askedId: string,
): Promise<{ promptId: string; startsAfter: number; isOwn: boolean }[]> {
  const access = { conversationId, userId: null };
  const { rows } = await store.readTurns(access, { limit: RECENT_TURNS });
  if (!rows.some(({ steers }) => steers)) return [];
  const begun = rows.filter(({ startsAfter }) => startsAfter !== null).toSorted((a, b) => a.seq - b.seq);
  const cutShort: string[] = [];
  for (const { id, status, promptId, unprompted, steers } of begun.toReversed()) {
    if (steers || id === turnId) continue;
    if (status !== "completed") cutShort.unshift(id);
    else if (!unprompted) {
      // A command cannot carry other words along, so they are still owed after it.
      const prompt = promptId ? await store.getMessage(access, promptId) : undefined;
      if (!isSlashCommand(prompt)) break;
    }
  }
  const ownFrom = cutShort.indexOf(askedId);
  return begun.flatMap(({ promptId, startsAfter, steers }) => {
    const place = steers ? cutShort.indexOf(steers) : -1;
    if (place < 0 || !promptId || startsAfter === null) return [];
    return { promptId, startsAfter, isOwn: ownFrom >= 0 && place >= ownFrom };
  });
}

/** A model speaks before its calls. So words after one come from a new request, which holds all that was sent by then. */
function showsNewRequest(messages: Message[]): boolean {
  const firstCall = messages.findIndex(({ kind }) => kind === "tool");
  return firstCall >= 0 && messages.slice(firstCall).some(({ kind }) => kind === "text" || kind === "reasoning");
}

/** The newest messages, as an agent should see them: in reading order, without prompts that wait or came to nothing. */
export async function readHistory(
  store: Store,
  conversationId: string,
  filter: Pick<MessageQuery, "authors"> = {},
): Promise<RecentMessages> {
  const access = { conversationId, userId: null };
  // Turns are read second, so that a prompt which is queued meanwhile is known to be queued.
  const { rows, hasMore } = await readNewest((query) => store.readMessages(access, { ...query, ...filter }));
  const turns = (await readNewest((query) => store.readTurns(access, query))).rows;
  return { messages: withoutAbandoned(inReadingOrder(rows, turns), turns).map(inOutline), isAbridged: hasMore };
}

/** No agent is retold what a tool took or gave, so that need not cross a slow link before each prompt. */
function inOutline(message: Message): Message {
  const { kind, data } = message;
  if (kind === "tool") return { ...message, text: "", data: data && { ...data, input: null, output: null } };
  if (kind === "image") return { ...message, data: null };
  if (kind !== "diff" || !data) return message;
  // Whether a text is absent or empty tells what kind of change it was.
  return {
    ...message,
    data: {
      ...data,
      oldText: data.oldText ? "…" : (data.oldText ?? null),
      newText: data.newText ? "…" : (data.newText ?? null),
    },
  };
}

/** A prompt that was refused, or stopped before any answer, must not be sent along with the next. */
function withoutAbandoned(messages: Message[], turns: Turn[]): Message[] {
  const cutShort = new Set(
    turns
      .filter(({ status, error }) => status !== "completed" && error !== STOPPED_FOR_STEER)
      .map(({ promptId }) => promptId),
  );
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
