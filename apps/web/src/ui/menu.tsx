import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { onFirstClick } from "./first-click.ts";

/** A native popover, placed below the button whose `popoverTarget` is its id. */
export function Menu(props: ComponentProps<"div">): ReactNode {
  return (
    <div
      {...props}
      popover="auto"
      className="w-52 rounded-xl border bg-raised p-1 text-ink shadow-lg [position-area:bottom_span-left] [position-try-fallbacks:flip-block] not-supports-[position-area:top]:m-auto"
    />
  );
}

const ITEM =
  "flex min-h-9 pointer-coarse:min-h-11 w-full items-center gap-2.5 rounded-lg px-2.5 text-start text-sm hover:bg-tint";

export function MenuItem({
  icon: Icon,
  children,
  ...props
}: ComponentProps<"button"> & { icon: LucideIcon }): ReactNode {
  return (
    <button type="button" {...props} onClick={onFirstClick(props.onClick)} className={ITEM}>
      <Icon className="size-4 shrink-0 text-muted" />
      {children}
    </button>
  );
}

export function MenuLink({ icon: Icon, children, ...props }: ComponentProps<"a"> & { icon: LucideIcon }): ReactNode {
  return (
    <a {...props} className={ITEM}>
      <Icon className="size-4 shrink-0 text-muted" />
      {children}
    </a>
  );
}
