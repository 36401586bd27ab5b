// A panel or a terminal that covers the chat has an entry in the browser's history, so that Back closes it.
import { useSyncExternalStore } from "react";
import { navigate, onAddress, redirect } from "./navigation.tsx";

const shownId = (): string | undefined => history.state?.sheet;

export function useShownSheet(): string | undefined {
  return useSyncExternalStore(onAddress, shownId);
}

/** A step back that is under way would take off an entry that was added meanwhile. */
let steppingBack: Promise<unknown> | null = null;

export function showSheet(sheet: string): void {
  if (steppingBack) {
    void steppingBack.then(() => showSheet(sheet));
    return;
  }
  // One takes another's place, so that the chat is always one step back.
  const method = shownId() ? "replaceState" : "pushState";
  // Without any message that the address names, to which coming back would scroll again.
  redirect(location.pathname);
  history[method]({ sheet }, "");
  navigate(location.pathname);
}

export function hideSheet(): void {
  if (!shownId()) return;
  // At once, since going back takes a moment, and a second tap would then leave the conversation.
  redirect(location.pathname);
  steppingBack = new Promise((resolve) => addEventListener("popstate", resolve, { once: true })).then(() => {
    steppingBack = null;
  });
  history.back();
}
