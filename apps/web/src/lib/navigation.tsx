// The app reads its own address and asks the server for no page, so moving about works with no network.
import { Id, Listeners } from "@rejoin/protocol";
import { type ComponentProps, type MouseEvent, type ReactNode, useSyncExternalStore } from "react";

/** The address has been set, even if to what it was. */
const navigated = new Listeners();

/** A message, and some text in it to show. */
export interface Spot {
  messageId: string;
  text?: string;
}

export function conversationPath(id: string, spot?: Spot): string {
  return `/c/${id}${spot ? `#${spot.messageId}${spot.text ? `?${new URLSearchParams({ text: spot.text })}` : ""}` : ""}`;
}

/** Of a chat that exists only in the outbox. */
export const newChatPath = (id: string): string => `/new/${id}`;

export function navigate(path: string): void {
  if (path !== location.pathname + location.hash) history.pushState(null, "", path);
  navigated.emit();
}

/** Leaves no entry for the Back button. */
export function redirect(path: string): void {
  history.replaceState(null, "", path);
  navigated.emit();
}

export function onAddress(listener: () => void): () => void {
  const stop = navigated.add(listener);
  window.addEventListener("popstate", listener);
  return () => {
    stop();
    window.removeEventListener("popstate", listener);
  };
}

export function usePath(): string {
  return useSyncExternalStore(onAddress, () => location.pathname);
}

/** Calls back with the message that the address names in a conversation, now and each time that it names one. */
export function onMessageInAddress(conversationId: string, show: (spot: Spot) => void): () => void {
  const check = (): void => {
    const [id, query] = location.hash.slice(1).split("?");
    const { data: messageId } = Id.safeParse(id);
    const text = new URLSearchParams(query).get("text") ?? undefined;
    if (messageId && location.pathname === conversationPath(conversationId)) show({ messageId, text });
  };
  check();
  return onAddress(check);
}

export function Link({ href, ...props }: ComponentProps<"a"> & { href: string }): ReactNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href);
  };
  return <a {...props} href={href} onClick={follow} aria-current={usePath() === href ? "page" : undefined} />;
}
