import {
  type Conversation,
  type ExportFormat,
  inReadingOrder,
  joinContinued,
  MAX_PAGE_ROWS,
  type Message,
  type Turn,
} from "@rejoin/protocol";
import type { Access, Page, PageQuery, Store } from "@rejoin/store";
import { markdownHeading, markdownOf } from "./markdown.ts";

/** A conversation as a document, a page at a time, so that its size does not matter. */
export async function* exportConversation(
  store: Store,
  access: Access,
  conversation: Conversation,
  format: ExportFormat,
): AsyncGenerator<string> {
  const { cutoffs } = await store.getWatermark(access);
  const turns: Turn[] = [];
  for await (const rows of pages((query) => store.readTurns(access, query), cutoffs.turns)) turns.push(...rows);
  const messagePages = pages((query) => store.readMessages(access, query), cutoffs.messages);

  if (format === "md") {
    yield markdownHeading(conversation);
    const members = new Map<string | null, string>();
    const show = (joined: { message: Message }[]): string =>
      joined.map(({ message }) => markdownOf(message, members.get(message.userId))).join("");
    let carried: Message[] = [];
    for await (const rows of messagePages) {
      for (const { userId } of rows) {
        if (!userId || userId === conversation.ownerId || members.has(userId)) continue;
        members.set(userId, (await store.getAuthor(access, userId)).name);
      }
      // The page's last answer may be continued on the next.
      const joined = joinContinued([...carried, ...inReadingOrder(rows, turns)]);
      const last = joined.findLastIndex(({ parts }) => parts.some((one) => isReply(one) && rows.includes(one)));
      carried = last < 0 ? [] : joined.splice(last).flatMap(({ parts }) => parts);
      yield show(joined);
    }
    yield show(joinContinued(carried));
    return;
  }
  yield `{"conversation":${JSON.stringify(conversation)},\n"turns":${JSON.stringify(turns)},\n"messages":[`;
  let separator = "\n";
  for await (const rows of messagePages) {
    yield separator + rows.map((row) => JSON.stringify(row)).join(",\n");
    separator = ",\n";
  }
  yield "\n]}\n";
}

const isReply = ({ role, kind }: Message): boolean => role === "assistant" && kind === "text";

async function* pages<Row>(read: (query: PageQuery) => Promise<Page<Row>>, cutoff: number): AsyncGenerator<Row[]> {
  for (let after = 0, hasMore = true; hasMore; ) {
    const page = await read({ limit: MAX_PAGE_ROWS, after, cutoff });
    if (page.rows.length > 0) yield page.rows;
    after = page.range.to;
    hasMore = page.hasMore;
  }
}
