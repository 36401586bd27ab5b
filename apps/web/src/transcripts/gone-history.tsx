import { useAction, useRead } from "@rejoin/react";
import { type ReactNode, useEffect, useState } from "react";
import { useSession } from "../lib/session.ts";
import { counted, projectLabels } from "../lib/words.ts";
import { ConversationList } from "../shell/conversation-list.tsx";
import { GONE } from "../shell/use-recent-conversations.ts";
import { Button } from "../ui/button.tsx";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { RestoreAllDialog, type Scope } from "./restore-all-dialog.tsx";

const ROWS_AT_A_TIME = 8;

/** The conversations that their agents no longer have, by project, with the way to put them back. */
export function GoneHistory(): ReactNode {
  const isOwner = useSession()?.isOwner;
  const { data, error } = useRead("listProjects", GONE);
  const [scope, setScope] = useState<Scope | null>(null);
  useAcknowledgement(isOwner);
  const projects = data?.projects ?? [];
  const count = projects.reduce((sum, { conversations }) => sum + conversations, 0);
  const labels = projectLabels(projects.map(({ name }) => name));
  return (
    <div className="mx-auto flex max-w-2xl flex-col gap-5 px-4 py-6">
      {data ? (
        <div className="flex items-center justify-between gap-4">
          <Hint>
            {count === 0
              ? "Every transcript is on disk."
              : `Rejoin has kept ${counted(count, "conversation")} whose history was deleted or overwritten on disk.`}
          </Hint>
          {isOwner && count > 0 && (
            <Button tone="primary" onClick={() => setScope({ count })}>
              Restore all
            </Button>
          )}
        </div>
      ) : (
        <ErrorText error={error} />
      )}
      {projects.map(({ name, conversations }, index) => (
        <section key={name} aria-label={labels[index]} className="rounded-xl border p-1.5">
          <div className="flex min-h-10 items-center gap-2 pr-1 pl-2.5">
            <h2 title={name} className="truncate font-semibold text-sm">
              {labels[index]}
            </h2>
            <span className="mr-auto text-muted text-xs tabular-nums">{conversations}</span>
            {isOwner && projects.length > 1 && (
              <Button onClick={() => setScope({ project: name, label: labels[index], count: conversations })}>
                Restore project
              </Button>
            )}
          </div>
          <ConversationList filter={{ ...GONE, project: name, limit: ROWS_AT_A_TIME }} />
        </section>
      ))}
      {scope && <RestoreAllDialog scope={scope} onClose={() => setScope(null)} />}
    </div>
  );
}

/** Looking at the list is what ends the news of a loss, on every device. A tab in the background is not looking. */
function useAcknowledgement(isOwner: boolean | undefined): void {
  const newlyLost = useRead("getImportStatus", isOwner ? {} : null).data?.newlyLost;
  const { mutate } = useAction("acknowledgeLosses");
  useEffect(() => {
    const acknowledge = (): void => void (newlyLost && !document.hidden && mutate({}));
    acknowledge();
    document.addEventListener("visibilitychange", acknowledge);
    return () => document.removeEventListener("visibilitychange", acknowledge);
  }, [newlyLost, mutate]);
}
