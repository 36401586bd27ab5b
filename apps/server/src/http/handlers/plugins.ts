import { bundleFiles } from "@rejoin/plugins";
import { GRANT_LIFETIME_S, RejoinError } from "@rejoin/protocol";
import type { Handlers } from "../handler.ts";

export const pluginHandlers = {
  listPlugins: async (_, { store }) => ({ plugins: await store.plugins.list() }),

  buildPlugin: ({ files }) => bundleFiles(files),

  async installPlugin(built, { store, gateway }) {
    const plugin = await store.plugins.install(built, false);
    gateway.retirePlugin(plugin.id, plugin.generation);
    return { plugin };
  },

  async updatePlugin({ pluginId, enabled }, { store, gateway }) {
    const plugin = await store.plugins.setEnabled(pluginId, enabled);
    gateway.retirePlugin(pluginId, plugin.generation);
    return { plugin };
  },

  async removePlugin({ pluginId }, { store, gateway }) {
    await store.plugins.remove(pluginId);
    gateway.retirePlugin(pluginId, null);
    return {};
  },

  async bindPlugin({ pluginId: id, conversationId }, { store, grants, userId }) {
    const { generation, capabilities } = await store.plugins.getEnabled(id);
    await store.getConversation({ conversationId, userId });
    if (!capabilities.includes("read:messages")) {
      throw new RejoinError(
        "forbidden",
        'To read the conversation, the manifest needs the capability "read:messages".',
      );
    }
    const binding = grants.mint("binding", { userId, conversationId, roles: null, plugin: { id, generation } }, {});
    return { binding, generation, expiresIn: GRANT_LIFETIME_S };
  },

  readPluginStorage: async ({ pluginId }, { store, userId }) => ({
    values: await store.plugins.readStorage(pluginId, userId),
  }),

  async writePluginStorage({ pluginId, key, value }, { store, userId }) {
    await store.plugins.writeStorage(pluginId, userId, key, value);
    return {};
  },
} satisfies Partial<Handlers>;
