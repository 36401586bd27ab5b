import type { ReactNode } from "react";

export function LineCounts({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="shrink-0 whitespace-nowrap tabular-nums">
      <span className="text-added">+{added.toLocaleString("en")}</span>{" "}
      <span className="text-danger">−{removed.toLocaleString("en")}</span>
    </span>
  );
}
