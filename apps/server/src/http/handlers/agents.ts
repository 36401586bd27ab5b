import type { Handlers } from "../handler.ts";

export const agentHandlers = {
  async listAgents(_, { agents }) {
    return { agents: (await agents.list()).map(({ id, label, description }) => ({ id, label, description })) };
  },

  getModelSettings: (_, { agents }) => agents.modelSettings(),

  async setModelSettings(endpoint, { agents }) {
    await agents.setModel(endpoint);
    return agents.modelSettings();
  },

  async clearModelSettings(_, { agents }) {
    await agents.setModel(null);
    return agents.modelSettings();
  },
} satisfies Partial<Handlers>;
