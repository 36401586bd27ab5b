import type { Handlers } from "../handler.ts";

export const turnHandlers = {
  prompt: ({ conversationId, ...prompt }, { turns, userId }) => turns.prompt({ conversationId, userId }, prompt),

  async cancelTurn({ conversationId, turnId }, { turns, userId }) {
    await turns.cancel({ conversationId, userId }, turnId);
    return {};
  },

  async withdrawTurn({ conversationId, turnId }, { turns, userId }) {
    await turns.withdraw({ conversationId, userId }, turnId);
    return {};
  },

  async releaseTurn({ conversationId, turnId }, { turns, userId }) {
    await turns.release({ conversationId, userId }, turnId);
    return {};
  },

  async continueTurn({ conversationId, turnId }, { turns, userId }) {
    return { turnId: await turns.continue({ conversationId, userId }, turnId) };
  },
} satisfies Partial<Handlers>;
