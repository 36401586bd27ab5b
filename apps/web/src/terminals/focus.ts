// A terminal keeps every key that it is given, so it takes the focus only when a person asks for it.

import { Listeners, type PaneSlot } from "@rejoin/protocol";
import { findComposer, hasKeyboard } from "../chat/composer-focus.ts";

export const focusAsked = new Listeners();
let request: { slot: PaneSlot; from: Element | null } | null = null;

export function askForFocus(slot: PaneSlot): void {
  request = { slot, from: document.activeElement };
  focusAsked.emit();
}

/** True once for each request. A terminal can be slow to come, and by then the person may be typing elsewhere. */
export function takeFocusRequest(slot: PaneSlot): boolean {
  if (request?.slot !== slot) return false;
  const { from } = request;
  request = null;
  return [from, document.body].includes(document.activeElement) && hasKeyboard();
}

/** To the composer, or where that is covered or missing, to the button that shows and hides the terminal. */
export function leaveTerminal(): void {
  document.querySelector<HTMLElement>("button[aria-label=Terminal]")?.focus();
  findComposer()?.focus();
}
