import { useEffect } from "react";
import { THEME_KEY } from "../lib/theme.ts";
import { onStoredText, readText } from "../lib/use-stored-text.ts";

/** Applies the chosen theme to the page, and to the bar that a phone draws above it. */
export function useTheme(): void {
  useEffect(() => {
    const bar = Object.assign(document.createElement("meta"), { name: "theme-color" });
    const apply = (): void => {
      document.documentElement.dataset.theme = readText(THEME_KEY);
      bar.content = getComputedStyle(document.body).backgroundColor;
    };
    const system = matchMedia("(prefers-color-scheme: dark)");
    apply();
    document.head.append(bar);
    system.addEventListener("change", apply);
    // Ahead of any render, so that whatever reads the page's colours while rendering gets the new ones.
    const stop = onStoredText(apply);
    return () => {
      stop();
      system.removeEventListener("change", apply);
      bar.remove();
    };
  }, []);
}
