import { useRead } from "@rejoin/react";
import type { ReactNode } from "react";
import { Command, ErrorText, Hint } from "../ui/notices.tsx";
import { CARD, DatedRow } from "./dated-row.tsx";
import { Section } from "./section.tsx";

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
