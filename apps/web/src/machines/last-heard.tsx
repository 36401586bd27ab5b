import type { Host } from "@rejoin/protocol";
import { type ReactNode, useEffect, useState } from "react";
import { counted, formatTime } from "../lib/words.ts";

const MINUTE_MS = 60_000;

/** Such as "5 minutes ago". It keeps itself current. */
export function LastHeard({ machine: { lastHeardAt } }: { machine: Host }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), MINUTE_MS / 4);
    return () => clearInterval(timer);
  }, []);
  if (!lastHeardAt) return "never";
  return (
    <time dateTime={lastHeardAt} title={formatTime(lastHeardAt)}>
      {ago(Math.floor((now - Date.parse(lastHeardAt)) / MINUTE_MS))}
    </time>
  );
}

function ago(minutes: number): string {
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${counted(minutes, "minute")} ago`;
  const hours = Math.floor(minutes / 60);
  return `${hours < 48 ? counted(hours, "hour") : counted(Math.floor(hours / 24), "day")} ago`;
}

export function NotConnected({ machine }: { machine: Host }): ReactNode {
  return (
    <>
      {machine.name} is not connected. It was last heard <LastHeard machine={machine} />.
    </>
  );
}
