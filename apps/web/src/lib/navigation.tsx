// Next follows `pushState` without asking the server for anything, so moving about works with no network.
import { Id, Listeners } from "@rejoin/protocol";
import { usePathname } from "next/navigation";
import type { ComponentProps, MouseEvent, ReactNode } from "react";

/** The address has been set, even if to what it was. */
const navigated = new Listeners();

export const conversationPath = (id: string, messageId?: string): string =>
  `/c/${id}${messageId ? `#${messageId}` : ""}`;

export function navigate(path: string): void {
  if (path !== location.pathname + location.hash) history.pushState(null, "", path);
  navigated.emit();
}

/** Calls back with the message that the address names in a conversation, now and each time that it names one. */
export function onMessageInAddress(conversationId: string, show: (messageId: string) => void): () => void {
  const check = (): void => {
    const { data: messageId } = Id.safeParse(location.hash.slice(1));
    if (messageId && location.pathname === conversationPath(conversationId)) show(messageId);
  };
  check();
  const stop = navigated.add(check);
  window.addEventListener("popstate", check);
  return () => {
    stop();
    window.removeEventListener("popstate", check);
  };
}

export function Link({ href, ...props }: ComponentProps<"a"> & { href: string }): ReactNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href);
  };
  return <a {...props} href={href} onClick={follow} aria-current={usePathname() === href ? "page" : undefined} />;
}
