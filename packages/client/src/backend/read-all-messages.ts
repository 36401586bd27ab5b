import { MAX_PAGE_ROWS, type Message } from "@rejoin/protocol";
import type { Api } from "../api.ts";

export async function readAllMessages(api: Api, conversationId: string): Promise<Message[]> {
  const messages: Message[] = [];
  for (let after = 0, hasMore = true; hasMore; ) {
    const page = await api.call("readMessages", { conversationId, after, limit: MAX_PAGE_ROWS });
    messages.push(...page.messages);
    [after, hasMore] = [page.range.to, page.hasMore];
  }
  return messages;
}
