import type { ReactNode } from "react";
import { formatTime } from "../lib/words.ts";

/** The classes of the box that such rows stand in. */
export const CARD = "flex flex-col gap-2 rounded-xl border bg-panel px-4 py-3 text-sm";

export function DatedRow({ label, at }: { label: string; at: string }): ReactNode {
  return (
    <p className="flex flex-col justify-between gap-x-4 sm:flex-row">
      <span className="text-muted wrap-anywhere">{label}</span>
      <time dateTime={at} className="shrink-0 font-medium">
        {formatTime(at)}
      </time>
    </p>
  );
}
