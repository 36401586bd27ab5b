import type { Plugin } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { useState } from "react";
import { useMedia } from "../lib/use-media.ts";
import { hideSheet, showSheet, useShownSheet } from "../lib/use-sheet.ts";
import { useStoredText } from "../lib/use-stored-text.ts";

export interface Panels {
  available: Plugin[];
  /** The panels that are mounted. */
  open: Plugin[];
  /** They stand beside the chat. On a narrow screen, one at a time takes its place. */
  docked: boolean;
  covering: Plugin | undefined;
  toggle(plugin: Plugin): void;
  /** Panels stay mounted behind the chat, so that coming back to one finds the same place in it. */
  showChat(): void;
}

export function usePanels(): Panels {
  const available = useRead("listPlugins").data?.plugins.filter(({ enabled }) => enabled) ?? [];
  const docked = useMedia("(min-width: 64rem)");
  const [remembered, remember] = useStoredText("rejoin.panels");
  const shownId = useShownSheet();
  const [sheetIds, setSheetIds] = useState<string[]>([]);
  if (shownId && !sheetIds.includes(shownId)) setSheetIds([...sheetIds, shownId]);
  const ids = docked ? remembered.split(" ").filter(Boolean) : sheetIds;
  const open = ids.flatMap((id) => available.find((plugin) => plugin.id === id) ?? []);
  return {
    available,
    open,
    docked,
    covering: docked ? undefined : open.find(({ id }) => id === shownId),
    toggle({ id }) {
      if (docked) remember((ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]).join(" "));
      else showSheet(id);
    },
    showChat: hideSheet,
  };
}
