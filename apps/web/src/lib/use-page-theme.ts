import type { Theme, ThemeColor } from "@rejoin/protocol";
import { useMemo } from "react";
import { THEME_KEY } from "./theme.ts";
import { useMedia } from "./use-media.ts";
import { useStoredText } from "./use-stored-text.ts";

const COLORS: ThemeColor[] = ["page", "raised", "tint", "line", "ink", "muted", "accent", "warn", "danger"];

/** The page's colours as plain values, which a canvas can use as well as a stylesheet. */
export function usePageTheme(): Theme {
  const [chosen] = useStoredText(THEME_KEY);
  const systemIsDark = useMedia("(prefers-color-scheme: dark)");
  const mode = chosen === "dark" || (chosen !== "light" && systemIsDark) ? "dark" : "light";
  return useMemo(() => {
    const probe = document.body.appendChild(document.createElement("span"));
    const colors = COLORS.map((name) => {
      probe.style.color = `var(--color-${name})`;
      return [name, getComputedStyle(probe).color];
    });
    probe.remove();
    return { mode, colors: Object.fromEntries(colors), font: getComputedStyle(document.body).fontFamily };
  }, [mode]);
}
