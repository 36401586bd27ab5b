import { retractPrompt, type TurnRunner } from "@rejoin/agents";
import { type Conversation, isCodingAgent, RejoinError } from "@rejoin/protocol";
import type { Call, Handlers } from "../handler.ts";
import { trustIfProgram } from "./coding-agents.ts";

export const turnHandlers = {
  async prompt({ conversationId, ...prompt }, call) {
    const turns = running(call.turns);
    const conversation = await findToDrive(conversationId, call);
    if (call.isOwner) await call.coding.adopt(conversation);
    if (conversation.source || isCodingAgent(conversation.agent)) await trustIfProgram(conversation.workspace, call);
    return turns.prompt({ conversationId, userId: call.userId }, prompt);
  },

  async retractPrompt({ conversationId, promptId }, { store, userId }) {
    return { seq: await retractPrompt(store, { conversationId, userId }, promptId) };
  },

  async answerPermission({ conversationId, messageId, optionId }, { turns, userId }) {
    await running(turns).answerPermission({ conversationId, userId }, messageId, optionId);
    return {};
  },

  async cancelTurn({ conversationId, turnId }, { turns, userId }) {
    await running(turns).cancel({ conversationId, userId }, turnId);
    return {};
  },

  async withdrawTurn({ conversationId, turnId }, { turns, userId }) {
    await running(turns).withdraw({ conversationId, userId }, turnId);
    return {};
  },

  async releaseTurn({ conversationId, turnId }, call) {
    await findToDrive(conversationId, call);
    await running(call.turns).release({ conversationId, userId: call.userId }, turnId);
    return {};
  },

  async continueTurn({ conversationId, turnId }, call) {
    await findToDrive(conversationId, call);
    return { turnId: await running(call.turns).continue({ conversationId, userId: call.userId }, turnId) };
  },
} satisfies Partial<Handlers>;

/** An imported conversation counts as a coding agent's, since the owner can make it one at any moment. */
async function findToDrive(conversationId: string, { store, userId, isOwner }: Call): Promise<Conversation> {
  const conversation = await store.getConversation({ conversationId, userId });
  if (isOwner || !(conversation.source || isCodingAgent(conversation.agent))) return conversation;
  throw new RejoinError("forbidden", "Only the server's owner may prompt a coding agent.");
}

function running(turns: TurnRunner | null): TurnRunner {
  if (turns) return turns;
  throw new RejoinError(
    "upstream_failure",
    'This server was started for one command, and runs no agent. Use "rejoin serve".',
  );
}
