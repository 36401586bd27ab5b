import type { ReactNode } from "react";
import { useNow } from "../lib/use-now.ts";
import { counted, formatTime } from "../lib/words.ts";

const MINUTE_MS = 60_000;

/** Such as "5 minutes ago". It keeps itself current. */
export function TimeAgo({ time }: { time: string }): ReactNode {
  const now = useNow(MINUTE_MS / 4);
  return (
    <time dateTime={time} title={formatTime(time)}>
      {ago(Math.floor((now - Date.parse(time)) / MINUTE_MS))}
    </time>
  );
}

function ago(minutes: number): string {
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${counted(minutes, "minute")} ago`;
  const hours = Math.floor(minutes / 60);
  return `${hours < 48 ? counted(hours, "hour") : counted(Math.floor(hours / 24), "day")} ago`;
}
