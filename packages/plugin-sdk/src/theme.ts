import type { Theme } from "@rejoin/protocol";
import { listen } from "./host.ts";

const listeners = new Set<(theme: Theme) => void>();
let current: Theme | null = null;

listen((message) => {
  if (message.type !== "theme") return;
  current = message.theme;
  const { style } = document.documentElement;
  style.colorScheme = current.mode;
  style.setProperty("--rejoin-font", current.font);
  for (const [name, color] of Object.entries(current.colors)) style.setProperty(`--rejoin-${name}`, color);
  for (const listener of listeners) listener(current);
});

/** The page's theme. Its colours and its typeface are also set as `--rejoin-*` variables, so most panels need only CSS. */
export const theme = {
  /** Null for the moment before the page has said. */
  get current(): Theme | null {
    return current;
  },
  subscribe(listener: (theme: Theme) => void): () => void {
    listeners.add(listener);
    queueMicrotask(() => current && listeners.has(listener) && listener(current));
    return () => listeners.delete(listener);
  },
};
