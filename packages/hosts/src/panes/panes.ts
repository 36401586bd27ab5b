import { type Handlers, PANE_TOKEN_PREFIX, type RestoreSettings, type ServerCalls } from "@rejoin/link";
import {
  assertNotTrashed,
  CLOSE_NORMAL,
  Denylist,
  Id,
  Listeners,
  type PaneFrame,
  type PaneTarget,
  RejoinError,
  type RouteInput,
} from "@rejoin/protocol";
import { type HostRow, type PaneRow, readPreferences } from "@rejoin/store";
import type { View, ViewPeer } from "../links/switchboard.ts";
import type { Parts } from "../parts.ts";
import { findPane, withChanged, withClosed, withOpened } from "./pane-rules.ts";

const DENYLIST_SETTING = "paneDenylist";
/** What does harm if it is run twice, or brings back a session of its own. */
const DEFAULT_DENYLIST = "cp dd doas git mv rejoin rm rsync screen su sudo tmux zellij".split(" ");

type PaneAnswers = Pick<
  Handlers<ServerCalls>,
  "takePanes" | "readRestoreSettings" | "readPane" | "addPane" | "noteInitialState" | "closePane" | "savePanes"
>;

/** Panes' rows and pins. Their shells and screens are their hosts'. */
export class Panes {
  readonly changed = new Listeners();
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async open(wanted: RouteInput<"openPane">): Promise<PaneRow> {
    const { store, placing, switchboard } = this.#parts;
    const conversation = await store.getConversation({ conversationId: wanted.conversationId, userId: null });
    assertNotTrashed(conversation);
    const isOpenInSlot = (row: PaneRow): boolean => row.slot === wanted.pane && !row.closed;
    // Showing one that is open needs no host.
    if ((await store.panes.list(conversation.id)).some(isOpenInSlot)) {
      if (wanted.command) throw new RejoinError("conflict", `The ${wanted.pane} pane is open already.`);
      return this.#update(conversation.id, { pane: wanted.pane }, { hidden: false });
    }
    // A terminal must not take a conversation from a machine that may yet be added again.
    const host = await (conversation.host ? placing.hostOf(conversation) : placing.settle(conversation));
    const { paneId } = await switchboard.call(host, "openPane", { ...wanted, workspace: conversation.workspace });
    return findPane(await store.panes.list(conversation.id), { paneId });
  }

  /** A host that is away hangs its shell up when it is back. */
  async close(conversationId: string, paneId: string): Promise<void> {
    const { store, registry, switchboard } = this.#parts;
    const host = registry.find((await store.panes.find(paneId))?.hostId ?? null);
    await this.#change(conversationId, (rows) => withClosed(rows, paneId));
    if (host && registry.linkOf(host)) await switchboard.tryCall(host, "stopPane", { paneId });
  }

  setHidden(conversationId: string, paneId: string, hidden: boolean): Promise<PaneRow> {
    return this.#update(conversationId, { paneId }, { hidden });
  }

  /** With `asker`, it is that pane which is asking, and any other is refused. */
  async setPin(conversationId: string, target: PaneTarget, pin: string | null, asker?: PaneRow): Promise<PaneRow> {
    const refusal = new RejoinError("forbidden", "A pane's token can set only that pane's own pin.");
    if (asker && asker.conversationId !== conversationId) throw refusal;
    const rows = await this.#change(conversationId, (before) => {
      if (asker && findPane(before, target).id !== asker.id) throw refusal;
      return withChanged(before, target, { pin });
    });
    return findPane(rows, target);
  }

  async denylist(): Promise<string[]> {
    return Denylist.shape.names.default(DEFAULT_DENYLIST).parse(await this.#parts.store.settings.get(DENYLIST_SETTING));
  }

  setDenylist(names: string[]): Promise<void> {
    return this.#parts.store.settings.set(DENYLIST_SETTING, names);
  }

  /** Only the pane's host knows its token, which is good for as long as its shell lives. */
  async findByToken(token: string | undefined): Promise<PaneRow | undefined> {
    if (!token?.startsWith(PANE_TOKEN_PREFIX)) return undefined;
    const { store, registry, switchboard } = this.#parts;
    const { data: paneId } = Id.safeParse(token.split(".")[1]);
    const pane = paneId ? await store.panes.find(paneId) : undefined;
    const host = pane && registry.find(pane.hostId);
    return host && (await switchboard.call(host, "isPaneToken", { paneId: pane.id, token })) ? pane : undefined;
  }

  /** Fails while the pane's host is away. What it gives takes a socket. With `onlyOn`, any other host's pane is unknown. */
  async reach(paneId: string, onlyOn?: HostRow): Promise<(peer: ViewPeer) => View> {
    const { store, registry, switchboard } = this.#parts;
    const pane = await store.panes.find(paneId);
    if (!pane || pane.closed || (onlyOn && pane.hostId !== onlyOn.id)) return dismissal("This pane has been closed.");
    if (!pane.hostId)
      return dismissal(
        `This pane was on ${pane.host}, which has been removed. Add that machine again, or close the pane.`,
      );
    return switchboard.reachPane(await registry.get(pane.hostId), paneId);
  }

  answersFor(host: HostRow): PaneAnswers {
    const { store, placing } = this.#parts;
    const findOpen = async (paneId: string): Promise<PaneRow | undefined> => {
      const pane = await store.panes.find(paneId);
      return pane?.hostId === host.id && !pane.closed ? pane : undefined;
    };
    const thenAnnounce = <Result>(result: Result): Result => {
      this.changed.emit();
      return result;
    };
    return {
      takePanes: () => store.panes.takeForStart(host.id).then(thenAnnounce),
      savePanes: ({ captures }) => store.panes.saveForQuit(host.id, captures).then(thenAnnounce),
      readRestoreSettings: () => this.#readRestoreSettings(),
      async readPane({ paneId }) {
        const pane = await findOpen(paneId);
        const conversation = pane && (await store.findConversationRow(pane.conversationId));
        return conversation ? { ...pane, workspace: conversation.workspace } : null;
      },
      addPane: async ({ conversationId, pane: slot, command, paneId }) => {
        await placing.reach(host, conversationId);
        const wanted = {
          id: paneId,
          conversationId,
          slot,
          hostId: host.id,
          host: host.name,
          initialCommand: command ?? null,
        };
        return findPane(await this.#change(conversationId, (rows) => withOpened(rows, wanted)), { pane: slot });
      },
      async noteInitialState({ paneId, initialState }) {
        const pane = await findOpen(paneId);
        const change = (rows: PaneRow[]): PaneRow[] =>
          rows.map((row) => (row.id === paneId ? { ...row, initialState } : row));
        if (pane) await store.panes.change(pane.conversationId, change);
      },
      closePane: async ({ paneId }) => {
        const pane = await findOpen(paneId);
        if (pane) await this.#change(pane.conversationId, (rows) => withClosed(rows, paneId));
      },
    };
  }

  async #readRestoreSettings(): Promise<RestoreSettings> {
    const { restorePanes } = await readPreferences(this.#parts.store.settings);
    return { restorePanes, denylist: await this.denylist() };
  }

  async #update(conversationId: string, target: PaneTarget, fields: { hidden: boolean }): Promise<PaneRow> {
    return findPane(await this.#change(conversationId, (rows) => withChanged(rows, target, fields)), target);
  }

  async #change(conversationId: string, change: (rows: PaneRow[]) => PaneRow[]): Promise<PaneRow[]> {
    const rows = await this.#parts.store.panes.change(conversationId, change);
    this.changed.emit();
    this.#parts.links.announceOrders();
    return rows;
  }
}

/** Tells a socket not to come back. */
function dismissal(error: string): (peer: ViewPeer) => View {
  return (peer) => {
    peer.send(JSON.stringify({ type: "ended", error } satisfies PaneFrame));
    peer.close(CLOSE_NORMAL, "ended");
    return { receive() {}, close() {}, end() {} };
  };
}
