import type { Handlers } from "../handler.ts";

export const conversationHandlers = {
  async createConversation(fields, { store, agents, userId }) {
    if (fields.agent) await agents.find(fields.agent);
    return { conversation: await store.createConversation(userId, fields) };
  },

  listConversations: (query, { store, userId }) => store.listConversations(userId, query),

  async getConversation({ conversationId }, { store, userId }) {
    return { conversation: await store.getConversation({ conversationId, userId }) };
  },

  async updateConversation({ conversationId, ...fields }, { store, userId }) {
    return { conversation: await store.updateConversation({ conversationId, userId }, fields) };
  },

  async deleteConversation({ conversationId }, { store, userId }) {
    await store.deleteConversation({ conversationId, userId });
    return {};
  },

  async write({ conversationId, ...write }, { store, userId }) {
    return { seq: await store.write({ conversationId, userId }, write) };
  },
} satisfies Partial<Handlers>;
