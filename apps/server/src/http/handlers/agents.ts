import { changePreferences, readPreferences } from "@rejoin/store";
import { decideResume } from "../../resume-decision.ts";
import type { Handlers } from "../handler.ts";

export const agentHandlers = {
  listAgents: async (_, { agents }) => ({ agents: await agents.listChatAgents() }),

  getPreferences: (_, { store }) => readPreferences(store.settings),
  setPreferences: (changes, { store }) => changePreferences(store.settings, changes),
  decideResume: (request, { store, userId, workspace }) => decideResume(store, { userId, workspace, ...request }),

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
