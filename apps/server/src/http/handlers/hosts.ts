import { RejoinError } from "@rejoin/protocol";
import type { Handlers } from "../handler.ts";

export const hostHandlers = {
  async listHosts(_, { hosts }) {
    await hosts.registry.settled(await hosts.registry.get());
    return { hosts: hosts.list() };
  },

  async addHost({ name }, { hosts, site, http }) {
    const { host, ...secret } = await hosts.pairings.add(name);
    return { host: hosts.registry.describe(host), ...secret, url: site.linkOrigin(http.req.url) };
  },

  async removeHost({ hostId }, { hosts }) {
    await hosts.pairings.remove(hostId);
    return {};
  },

  async restartHost({ hostId }, { hosts }) {
    const host = await hosts.registry.get(hostId);
    if (!host.isLocal)
      throw new RejoinError("conflict", `Nothing here could start ${host.name} again. Restart it on that machine.`);
    await hosts.switchboard.call(host, "retire", { when: "now" });
    return {};
  },

  listFolders: async ({ hostId, path }, { hosts }) => hosts.workspaces.browse(await hosts.registry.get(hostId), path),

  findFiles: async ({ hostId, workspace, q }, { hosts }) =>
    hosts.workspaces.findFiles(await hosts.registry.get(hostId), workspace, q),

  async getReach({ conversationId }, { hosts, store, userId }) {
    const host = hosts.registry.find((await store.getConversation({ conversationId, userId })).hostId);
    return { isAway: host !== undefined && hosts.registry.linkOf(host) === null };
  },

  getServer: async (_, { store }) => ({ runId: store.roster.id }),

  async restartServer(_, { store, onRestart }) {
    if (!onRestart) throw new RejoinError("conflict", "This server was started for one command, and ends with it.");
    // The port's closing waits for the requests in hand, so this one is still answered.
    onRestart();
    return { runId: store.roster.id };
  },
} satisfies Partial<Handlers>;
