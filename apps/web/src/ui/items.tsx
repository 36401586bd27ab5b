import type { ReactNode } from "react";

export function Items({ children }: { children: ReactNode }): ReactNode {
  return <ul className="divide-y rounded-xl border empty:hidden">{children}</ul>;
}

export function Item({
  name,
  detail,
  children,
}: {
  name: string;
  detail?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <li className="flex min-h-13 items-center gap-2 py-1.5 pr-2 pl-4 text-sm">
      <div className="min-w-0 flex-1">
        <div className="truncate font-medium">{name}</div>
        <div className="text-muted text-xs wrap-anywhere">{detail}</div>
      </div>
      {children}
    </li>
  );
}
