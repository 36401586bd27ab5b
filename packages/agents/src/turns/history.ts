import { inReadingOrder, isPrompt, MAX_PAGE_ROWS, type Message } from "@rejoin/protocol";
import type { MessageQuery, Page, PageQuery, Store } from "@rejoin/store";

// These bound what one turn reads from a conversation of any size.
const MAX_HISTORY_ROWS = 1000;
const MAX_HISTORY_LENGTH = 4 * 1024 * 1024;

/** The newest messages, as an agent should see them: in reading order, without the prompts that are still queued. */
export async function readHistory(
  store: Store,
  conversationId: string,
  filter: Pick<MessageQuery, "authors"> = {},
): Promise<Message[]> {
  const access = { conversationId, userId: null };
  // Turns are read second, so that a prompt which is queued meanwhile is known to be queued.
  const messages = await readNewest((query) => store.readMessages(access, { ...query, ...filter }));
  const turns = await readNewest((query) => store.readTurns(access, query));
  const history = inReadingOrder(messages, turns);
  // Many chat templates refuse a history that begins with an answer.
  return history.slice(Math.max(0, history.findIndex(isPrompt)));
}

async function readNewest<Row>(read: (query: PageQuery) => Promise<Page<Row>>): Promise<Row[]> {
  const rows: Row[] = [];
  let length = 0;
  let before: number | undefined;
  for (;;) {
    const page = await read({ limit: Math.min(MAX_PAGE_ROWS, MAX_HISTORY_ROWS - rows.length), before });
    rows.unshift(...page.rows);
    length += JSON.stringify(page.rows).length;
    if (!page.hasMore || rows.length >= MAX_HISTORY_ROWS || length >= MAX_HISTORY_LENGTH) return rows;
    before = page.range.from;
  }
}
