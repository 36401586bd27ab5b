import type { Plugin } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { useState } from "react";
import { useMedia } from "../lib/use-media.ts";
import { useStoredText } from "../lib/use-stored-text.ts";

export interface Panels {
  available: Plugin[];
  /** Those that are mounted. */
  open: Plugin[];
  /** They stand beside the chat. On a narrow screen, one at a time takes its place. */
  docked: boolean;
  coveringChat: boolean;
  toggle(plugin: Plugin): void;
  /** The panel stays mounted behind it, so that coming back finds the same place in it. */
  showChat(): void;
}

export function usePanels(): Panels {
  const available = useRead("listPlugins").data?.plugins.filter(({ enabled }) => enabled) ?? [];
  const docked = useMedia("(min-width: 64rem)");
  const [remembered, remember] = useStoredText("rejoin.panels");
  const [sheet, setSheet] = useState({ id: "", shown: false });
  const ids = docked ? remembered.split(" ").filter(Boolean) : [sheet.id];
  const open = ids.flatMap((id) => available.find((plugin) => plugin.id === id) ?? []);
  return {
    available,
    open,
    docked,
    coveringChat: !docked && sheet.shown && open.length > 0,
    toggle({ id }) {
      if (docked) remember((ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]).join(" "));
      else setSheet({ id, shown: true });
    },
    showChat: () => setSheet((current) => ({ ...current, shown: false })),
  };
}
