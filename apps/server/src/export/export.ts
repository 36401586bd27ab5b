import {
  attachmentsOf,
  type Conversation,
  type ExportFormat,
  ignoreNotFound,
  inReadingOrder,
  joinContinued,
  type Message,
  type Turn,
} from "@rejoin/protocol";
import { type Access, allPages, type Page, type PageQuery, type Store } from "@rejoin/store";
import { attachmentsAsJson, attachmentsAsMarkdown } from "./attachments.ts";
import { markdownHeading, markdownOf } from "./markdown.ts";

/** A conversation with its subagents as a document, a page at a time, so that its size does not matter. */
export async function* exportConversation(
  store: Store,
  access: Access,
  conversation: Conversation,
  format: ExportFormat,
): AsyncGenerator<string> {
  const tree = await findTree(store, access.userId, conversation);
  yield* format === "md" ? asMarkdown(store, tree) : asJson(store, tree);
}

interface ConversationTree {
  access: Access;
  conversation: Conversation;
  subagents: ConversationTree[];
}

/** Of the subagents, it has those that the user may read. Files can name each other as parents, hence `seen`. */
async function findTree(
  store: Store,
  userId: Access["userId"],
  conversation: Conversation,
  seen = new Set<string>(),
): Promise<ConversationTree> {
  seen.add(conversation.id);
  const subagents: ConversationTree[] = [];
  for (const { id: conversationId } of await store.transcripts.listSubagents(conversation.id)) {
    const subagent = await store.getConversation({ conversationId, userId }).catch(ignoreNotFound);
    if (subagent?.trashedAt && !conversation.trashedAt) continue;
    if (subagent && !seen.has(subagent.id)) subagents.push(await findTree(store, userId, subagent, seen));
  }
  return { access: { conversationId: conversation.id, userId }, conversation, subagents };
}

async function* asMarkdown(store: Store, tree: ConversationTree, parent?: Conversation): AsyncGenerator<string> {
  const { access, conversation, subagents } = tree;
  const { turns, messagePages, attachmentIds } = await readRows(store, access);
  yield markdownHeading(conversation, parent);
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
  yield* attachmentsAsMarkdown(store, access, attachmentIds);
  for (const subagent of subagents) yield* asMarkdown(store, subagent, conversation);
}

async function* asJson(store: Store, { access, conversation, subagents }: ConversationTree): AsyncGenerator<string> {
  const { turns, messagePages, attachmentIds } = await readRows(store, access);
  yield `{"conversation":${JSON.stringify(conversation)},\n"turns":${JSON.stringify(turns)},\n"messages":[`;
  let separator = "\n";
  for await (const rows of messagePages) {
    yield separator + rows.map((row) => JSON.stringify(row)).join(",\n");
    separator = ",\n";
  }
  if (attachmentIds.size > 0) {
    yield '\n],\n"attachments":[';
    yield* attachmentsAsJson(store, access, attachmentIds);
  }
  yield '\n],\n"subagents":[';
  for (const [index, subagent] of subagents.entries()) {
    if (index > 0) yield ",";
    yield* asJson(store, subagent);
  }
  yield "]}\n";
}

/** `attachmentIds` is filled as the pages are read. */
async function readRows(
  store: Store,
  access: Access,
): Promise<{ turns: Turn[]; messagePages: AsyncGenerator<Message[]>; attachmentIds: Set<string> }> {
  const { cutoffs } = await store.getWatermark(access);
  const turns: Turn[] = [];
  for await (const rows of allPages((query) => store.readTurns(access, query), cutoffs.turns)) turns.push(...rows);
  const attachmentIds = new Set<string>();
  const readPage = async (query: PageQuery): Promise<Page<Message>> => {
    const page = await store.readMessages(access, query);
    for (const { id } of page.rows.flatMap(attachmentsOf)) attachmentIds.add(id);
    return page;
  };
  return { turns, messagePages: allPages(readPage, cutoffs.messages), attachmentIds };
}

const isReply = ({ role, kind }: Message): boolean => role === "assistant" && kind === "text";
