// Next follows `pushState` without asking the server for anything, so moving about works with no network.
import { usePathname } from "next/navigation";
import type { ComponentProps, MouseEvent, ReactNode } from "react";

export const conversationPath = (id: string): string => `/c/${id}`;

export function navigate(path: string): void {
  if (path !== location.pathname) history.pushState(null, "", path);
}

export function Link({ href, ...props }: ComponentProps<"a"> & { href: string }): ReactNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href);
  };
  return <a {...props} href={href} onClick={follow} aria-current={usePathname() === href ? "page" : undefined} />;
}
