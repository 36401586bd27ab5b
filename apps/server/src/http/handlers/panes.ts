import { toPane, toTreeEntry } from "@rejoin/hosts";
import type { RunInput } from "@rejoin/link";
import type { Pane, RouteInput, RouteReply } from "@rejoin/protocol";
import { type PaneRow, readPreferences } from "@rejoin/store";
import { OWNER } from "../../identity.ts";
import type { Services } from "../../services.ts";
import type { Call, Handlers } from "../handler.ts";

export const paneHandlers = {
  async listPanes({ conversationId }, { store, hosts, userId }) {
    const { facts } = await hosts.placing.hostOf(await store.getConversation({ conversationId, userId }));
    const rows = await store.panes.list(conversationId);
    return { panes: rows.filter(({ closed }) => !closed).map(toPane), unavailable: facts?.panesUnavailable ?? null };
  },

  async openPane(input, call) {
    await assertVisible(input.conversationId, call);
    return { pane: toPane(await call.hosts.panes.open(input)) };
  },

  async updatePane({ conversationId, paneId, hidden }, { hosts }) {
    return { pane: toPane(await hosts.panes.setHidden(conversationId, paneId, hidden)) };
  },

  async closePane({ conversationId, paneId }, { hosts }) {
    await hosts.panes.close(conversationId, paneId);
    return {};
  },

  pinPane: (input, call) => pinPane(input, call),

  clearCapturedCommands: async (_, { store }) => ({ cleared: await store.panes.clearCaptures() }),

  getDenylist: async (_, { hosts }) => ({ names: await hosts.panes.denylist() }),

  async setDenylist({ names }, { hosts }) {
    await hosts.panes.setDenylist(names);
    return { names };
  },

  getTree: async (_, { store, userId }) => ({ conversations: (await store.panes.tree(userId)).map(toTreeEntry) }),
} satisfies Partial<Handlers>;

/** `asker` is given when the request came with a pane's token. */
export async function pinPane(
  { conversationId, command, none, ...target }: RouteInput<"pinPane">,
  { store, hosts }: Services,
  asker?: PaneRow,
): Promise<RouteReply<"pinPane">> {
  // Read first, so that nothing can fail once the pin is committed.
  const { restorePanes } = await readPreferences(store.settings);
  const pane = await hosts.panes.setPin(conversationId, target, command ?? (none ? "" : null), asker);
  return { pane: toPane(pane), restorePanes };
}

/** If the pane cannot be opened, its conversation is taken back. */
export async function startRun(
  { hostId, title, workspace, ...shell }: RunInput,
  { store, hosts }: Services,
): Promise<{ pane: Pane }> {
  const host = await hosts.registry.get(hostId);
  const project = await hosts.workspaces.projectOf(host, workspace);
  const { id } = await store.createConversation(OWNER.id, {
    title,
    workspace,
    project,
    hostId: host.id,
    host: host.name,
  });
  try {
    return { pane: toPane(await hosts.panes.open({ conversationId: id, pane: "main", ...shell })) };
  } catch (error) {
    await store.deleteConversation({ conversationId: id, userId: null });
    throw error;
  }
}

async function assertVisible(conversationId: string, { store, userId }: Call): Promise<void> {
  await store.getConversation({ conversationId, userId });
}
