import type { RouteReply } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import type { ReactNode } from "react";
import { formatTime } from "../lib/words.ts";
import { Command, ErrorText } from "../ui/notices.tsx";
import { Hint, Section } from "./parts.tsx";

const CARD = "flex flex-col gap-2 rounded-xl border bg-panel px-4 py-3 text-sm";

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

export function ArchivesSection(): ReactNode {
  const automatic = useRead("listArchives").data?.automatic;
  if (!automatic) return null;
  const { folder, archives, failure } = automatic;
  const [latest] = archives;

  return (
    <Section title="Archives">
      <Hint>
        Rejoin archives all of its data once a day and before an upgrade, in{" "}
        <span className="wrap-anywhere">{folder}</span>. To keep a copy on another disk, run{" "}
        <Command>rejoin backup FILE</Command>.
      </Hint>
      <div className={CARD}>
        {latest ? (
          <DatedRow label="Latest archive" at={latest.createdAt} />
        ) : (
          <Hint>The first is made once the server has run for five minutes.</Hint>
        )}
        {latest?.isWhole === false && (
          <p className="text-danger">
            The database is damaged, so this archive lacks part of it. Run <Command>rejoin doctor</Command>.
          </p>
        )}
        <ErrorText error={failure ? new Error(failure) : null} />
      </div>
    </Section>
  );
}

function DatedRow({ label, at }: { label: string; at: string }): ReactNode {
  return (
    <p className="flex flex-col justify-between gap-x-4 sm:flex-row">
      <span className="text-muted wrap-anywhere">{label}</span>
      <time dateTime={at} className="shrink-0 font-medium">
        {formatTime(at)}
      </time>
    </p>
  );
}
