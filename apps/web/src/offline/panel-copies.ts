// The rows of a conversation's open panels are saved with the conversation's copy. They go when the copy goes, or is saved without them.
import type { PanelScope } from "@rejoin/client";
import { type Cancel, Listeners } from "@rejoin/protocol";

/** By plugin id. */
export type PanelCopies = Record<string, unknown>;

const open = new Set<{ conversationId: string; pluginId: string; scope: PanelScope }>();

export const panelCopies = {
  /** As they were loaded, by conversation id. A save can replace them on the device before a panel has started. */
  loaded: new Map<string, PanelCopies | undefined>(),
  /** The id of a conversation whose panel has changed. */
  changed: new Listeners<string>(),

  keep(conversationId: string, pluginId: string, scope: PanelScope): Cancel {
    const panel = { conversationId, pluginId, scope };
    open.add(panel);
    const stop = scope.changed.add(() => panelCopies.changed.emit(conversationId));
    return () => {
      stop();
      open.delete(panel);
    };
  },

  of: (id: string): PanelCopies =>
    Object.fromEntries(
      [...open]
        .filter(({ conversationId }) => conversationId === id)
        .map(({ pluginId, scope }) => [pluginId, scope.copy]),
    ),
};
