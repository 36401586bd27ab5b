// What opening, closing, hiding and pinning do to a conversation's stored panes.
import { type Pane, type PaneSlot, type PaneTarget, RejoinError, type TreeEntry } from "@rejoin/protocol";
import type { PaneRow } from "@rejoin/store";

export type NewPane = Pick<PaneRow, "id" | "conversationId" | "slot" | "hostId" | "host" | "initialCommand">;

const inSlot = (rows: PaneRow[], slot: PaneSlot): PaneRow | undefined => rows.find((row) => row.slot === slot);

/** An id that names no pane is never taken to mean the main one. */
export function findPane(rows: PaneRow[], { paneId, pane }: PaneTarget): PaneRow {
  const open = rows.filter(({ closed }) => !closed);
  const named = open.find(({ id }) => id === paneId);
  if (paneId && !named && !pane) throw new RejoinError("not_found", `This conversation has no pane "${paneId}".`);
  const found = named ?? inSlot(open, pane ?? "main");
  if (!found) throw new RejoinError("not_found", `This conversation has no ${pane ?? "main"} pane.`);
  return found;
}

export function withOpened(rows: PaneRow[], pane: NewPane): PaneRow[] {
  const old = inSlot(rows, pane.slot);
  if (old && !old.closed) {
    if (pane.initialCommand) throw new RejoinError("conflict", `The ${pane.slot} pane is open already.`);
    return withChanged(rows, { paneId: old.id }, { hidden: false });
  }
  if (pane.slot === "split") findPane(rows, { pane: "main" });
  const opened = { ...pane, pin: old?.pin ?? null, capture: null, initialState: null, hidden: false, closed: false };
  return [...rows.filter((row) => row !== old), opened];
}

export function withClosed(rows: PaneRow[], paneId: string): PaneRow[] {
  const pane = findPane(rows, { paneId });
  const other = rows.find((row) => row !== pane && !row.closed);
  if (other) return [{ ...other, slot: "main", hidden: false }];
  // The row stays for its pin's sake.
  return pane.pin === null ? [] : [{ ...pane, closed: true, initialCommand: null, initialState: null }];
}

export function withChanged(
  rows: PaneRow[],
  target: PaneTarget,
  fields: Partial<Pick<PaneRow, "pin" | "hidden">>,
): PaneRow[] {
  const pane = findPane(rows, target);
  if (fields.hidden && pane.slot === "main") throw new RejoinError("conflict", "Only a split can be hidden.");
  return rows.map((row) => (row === pane ? { ...row, ...fields } : row));
}

export function toPane({ id, slot, host, hidden, initialCommand, pin }: PaneRow): Pane {
  return { id, pane: slot, host, hidden, initialCommand, restoreCommand: pin ?? undefined };
}

export function toTreeEntry({
  panes,
  ...conversation
}: Pick<TreeEntry, "id" | "title" | "workspace"> & { panes: PaneRow[] }): TreeEntry {
  return {
    ...conversation,
    panes: panes.filter(({ closed }) => !closed).map(toPane),
    restoreCommand: inSlot(panes, "main")?.pin ?? undefined,
    splitRestoreCommand: inSlot(panes, "split")?.pin ?? undefined,
  };
}
