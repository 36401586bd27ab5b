import type { RouteReply } from "@rejoin/protocol";
import type { ReactNode } from "react";
import { Command, Hint } from "../ui/notices.tsx";
import { CARD, DatedRow } from "./dated-row.tsx";

export function LastBackup({ status }: { status: RouteReply<"getImportStatus"> }): ReactNode {
  const { lastBackup, isService, roots } = status;
  const { savedAt, checks } = lastBackup;
  const isFollowing = roots.some((root) => root.followed);
  const times = [
    ...checks.map(({ host, at }) => ({ label: `Last full check on ${host}`, at })),
    ...(savedAt ? [{ label: "Last saved something new", at: savedAt }] : []),
  ];

  return (
    <section aria-label="Last backup" className={CARD}>
      {times.length === 0 && (
        <Hint>{isFollowing ? "The first backup has not ended yet." : "No backup has run yet."}</Hint>
      )}
      {times.map(({ label, at }) => (
        <DatedRow key={label} label={label} at={at} />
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
