import { changePreferences, readPreferences } from "@rejoin/store";
import { decideResume } from "../../resume-decision.ts";
import type { Handlers } from "../handler.ts";

export const agentHandlers = {
  listAgents: async (_, { agents, isOwner }) => ({ agents: await agents.listChatAgents(isOwner) }),

  getPreferences: (_, { store }) => readPreferences(store.settings),
  setPreferences: (changes, { store }) => changePreferences(store.settings, changes),
  decideResume: (request, { store, userId, workspace }) => decideResume(store, { userId, workspace, ...request }),

  getModelSettings: (_, { agents }) => agents.models.describeDefault(),

  async setModelSettings(endpoint, { agents: { models } }) {
    await models.setDefault(endpoint);
    return models.describeDefault();
  },

  async clearModelSettings(_, { agents: { models } }) {
    await models.setDefault(null);
    return models.describeDefault();
  },

  listEndpoints: async (_, { agents }) => ({ endpoints: await agents.models.listEndpoints() }),

  async putEndpoint({ endpointId, ...fields }, { agents: { models } }) {
    await models.put(endpointId, fields);
    return { endpoints: await models.listEndpoints() };
  },

  async removeEndpoint({ endpointId }, { agents: { models } }) {
    await models.remove(endpointId);
    return { endpoints: await models.listEndpoints() };
  },

  async setDefaultEndpoint({ endpointId }, { agents: { models } }) {
    await models.makeDefault(endpointId);
    return { endpoints: await models.listEndpoints() };
  },

  probeModels: ({ endpointId, ...place }, { agents }) => agents.models.probe(endpointId, place),
} satisfies Partial<Handlers>;
