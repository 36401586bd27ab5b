import { type Attachment, assertNotTrashed, isCodingAgent, RejoinError, refusalOf } from "@rejoin/protocol";
import { retractPrompt } from "@rejoin/turns";
import type { Call, Handlers } from "../handler.ts";
import { trustIfProgram } from "./coding-agents.ts";

export const turnHandlers = {
  async prompt({ conversationId, attachments: ids = [], ...prompt }, call) {
    const attachments = ids.length > 0 ? await reserveAttachments(conversationId, ids, call) : [];
    await prepareToDrive(conversationId, call);
    return call.hosts.turns.prompt({ conversationId, userId: call.userId }, { ...prompt, attachments });
  },

  async retractPrompt({ conversationId, promptId }, { store, userId }) {
    return { seq: await retractPrompt(store, { conversationId, userId }, promptId) };
  },

  async answerPermission({ conversationId, messageId, ...answer }, { hosts, userId }) {
    await hosts.turns.answerPermission({ conversationId, userId }, messageId, answer);
    return {};
  },

  async cancelTurn({ conversationId, turnId }, { hosts, userId }) {
    await hosts.turns.cancel({ conversationId, userId }, turnId);
    return {};
  },

  async withdrawTurn({ conversationId, turnId }, { hosts, userId }) {
    await hosts.turns.withdraw({ conversationId, userId }, turnId);
    return {};
  },

  async releaseTurn({ conversationId, turnId }, call) {
    await prepareToDrive(conversationId, call, false);
    await call.hosts.turns.release({ conversationId, userId: call.userId }, turnId);
    return {};
  },

  async continueTurn({ conversationId, turnId, atReset }, call) {
    await prepareToDrive(conversationId, call, false);
    return { turnId: await call.hosts.turns.continue({ conversationId, userId: call.userId }, turnId, atReset) };
  },

  listInterruptedTurns: async (_, { store, userId }) => ({ turns: await store.turnLists.listInterrupted(userId) }),
} satisfies Partial<Handlers>;

async function reserveAttachments(
  conversationId: string,
  ids: string[],
  { store, userId }: Call,
): Promise<Attachment[]> {
  const access = { conversationId, userId };
  const attachments = await store.attachments.reserve(access, ids);
  const refusal = refusalOf((await store.getConversation(access)).agent, attachments);
  if (refusal) throw new RejoinError("conflict", refusal);
  return attachments;
}

/** An imported conversation counts as a coding agent's, since the owner can make it one at any moment. */
async function prepareToDrive(conversationId: string, call: Call, isPrompt = true): Promise<void> {
  const { store, hosts, userId, isOwner } = call;
  const conversation = await store.getConversation({ conversationId, userId });
  assertNotTrashed(conversation);
  if (!conversation.source && !isCodingAgent(conversation.agent)) return;
  if (!isOwner) throw new RejoinError("forbidden", "Only the server's owner may prompt a coding agent.");
  const host = await hosts.sessions.adopt(conversation);
  if (isPrompt) await trustIfProgram(host, conversation.workspace, call);
}
