import type { RouteReply } from "@rejoin/protocol";
import type { ReactNode } from "react";
import { formatTime } from "../lib/words.ts";
import { Command } from "../ui/notices.tsx";
import { Hint } from "./parts.tsx";

export function LastBackup({ status }: { status: RouteReply<"getImportStatus"> }): ReactNode {
  const { lastBackup, isService, roots } = status;
  const { savedAt, checks } = lastBackup;
  const isFollowing = roots.some((root) => root.followed);
  const times = [
    ...checks.map(({ host, at }) => ({ label: `Last full check on ${host}`, at })),
    ...(savedAt ? [{ label: "Last saved something new", at: savedAt }] : []),
  ];

  return (
    <section aria-label="Last backup" className="flex flex-col gap-2 rounded-xl border bg-panel px-4 py-3 text-sm">
      {times.length === 0 && (
        <Hint>{isFollowing ? "The first backup has not ended yet." : "No backup has run yet."}</Hint>
      )}
      {times.map(({ label, at }) => (
        <p key={label} className="flex flex-col justify-between gap-x-4 sm:flex-row">
          <span className="text-muted wrap-anywhere">{label}</span>
          <time dateTime={at} className="shrink-0 font-medium">
            {formatTime(at)}
          </time>
        </p>
      ))}
      {isFollowing && !isService && (
        <Hint>
          Backups stop when this server’s terminal closes. To keep them going, quit the server and run{" "}
          <Command>rejoin service install</Command>.
        </Hint>
      )}
    </section>
  );
}
