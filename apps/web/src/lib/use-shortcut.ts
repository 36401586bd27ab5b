import { useLayoutEffect } from "react";

/** Calls `act` for a key that is pressed with Ctrl or ⌘. It listens before the page is painted, so no press is missed. */
export function useShortcut({ key, withShift = false }: { key: string; withShift?: boolean }, act: () => void): void {
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      if (!(event.ctrlKey || event.metaKey) || event.shiftKey !== withShift || event.key.toLowerCase() !== key) return;
      event.preventDefault();
      act();
    };
    window.addEventListener("keydown", listen);
    return () => window.removeEventListener("keydown", listen);
  });
}
