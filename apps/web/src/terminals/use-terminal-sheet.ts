import { useEffect, useEffectEvent, useRef } from "react";
import { hideSheet, showSheet, useShownSheet } from "../lib/use-sheet.ts";

/** No plugin can have this id. */
const TERMINAL = ":terminal";

/** Keeps an entry in the browser's history while the terminal covers the chat, and closes it once that is left. */
export function useTerminalSheet(isCovering: boolean, close: () => void): void {
  const sheet = useShownSheet();
  // An address that names a message asks for the chat, as Back does.
  const mayBeLeft = useRef(location.hash !== "");
  const onLeft = useEffectEvent(close);
  useEffect(() => {
    if (sheet === TERMINAL) {
      if (!isCovering) hideSheet();
    } else if (isCovering) {
      if (sheet || mayBeLeft.current) onLeft();
      else showSheet(TERMINAL);
    }
    mayBeLeft.current = sheet === TERMINAL;
  }, [isCovering, sheet]);
}
