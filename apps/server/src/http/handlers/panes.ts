import { readPreferences } from "@rejoin/agents";
import type { RouteInput, RouteReply } from "@rejoin/protocol";
import { toPane, toTreeEntry } from "@rejoin/terminals";
import type { Services } from "../../services.ts";
import type { Call, Handlers } from "../handler.ts";

export const paneHandlers = {
  async listPanes({ conversationId }, call) {
    await assertVisible(conversationId, call);
    const rows = await call.store.panes.list(conversationId);
    return { panes: rows.filter(({ closed }) => !closed).map(toPane), unavailable: call.terminals.unavailable };
  },

  async openPane(input, call) {
    await assertVisible(input.conversationId, call);
    return { pane: toPane(await call.terminals.open(input)) };
  },

  async updatePane({ conversationId, paneId, hidden }, { terminals }) {
    return { pane: toPane(await terminals.setHidden(conversationId, paneId, hidden)) };
  },

  async closePane({ conversationId, paneId }, { terminals }) {
    await terminals.close(conversationId, paneId);
    return {};
  },

  pinPane: (input, call) => pinPane(input, call),

  clearCapturedCommands: async (_, { store }) => ({ cleared: await store.panes.clearCaptures() }),

  getDenylist: async (_, { terminals }) => ({ names: await terminals.denylist() }),

  async setDenylist({ names }, { terminals }) {
    await terminals.setDenylist(names);
    return { names };
  },

  getTree: async (_, { store, userId }) => ({ conversations: (await store.panes.tree(userId)).map(toTreeEntry) }),
} satisfies Partial<Handlers>;

/** `askingPaneId` is given when the request came with a pane's token. */
export async function pinPane(
  { conversationId, command, none, ...target }: RouteInput<"pinPane">,
  { store, terminals }: Services,
  askingPaneId?: string,
): Promise<RouteReply<"pinPane">> {
  // Read first, so that nothing can fail once the pin is committed.
  const { restorePanes } = await readPreferences(store.settings);
  const pane = await terminals.setPin(conversationId, target, command ?? (none ? "" : null), askingPaneId);
  return { pane: toPane(pane), restorePanes };
}

async function assertVisible(conversationId: string, { store, userId }: Call): Promise<void> {
  await store.getConversation({ conversationId, userId });
}
