import type { ReactNode } from "react";
import { conversationPath, Link } from "../lib/navigation.tsx";
import { counted, titleOf } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Hint } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { useFileAction } from "./use-file-action.ts";

/** With no project, everything. */
export interface Scope {
  project?: string;
  label?: string;
  count: number;
}

export function RestoreAllDialog({ scope, onClose }: { scope: Scope; onClose(): void }): ReactNode {
  const { project, label, count } = scope;
  const restore = useFileAction("restoreAll");
  if (!restore.data) {
    return (
      <Question
        title={`Restore ${counted(count, "conversation")}${label ? ` of ${label}` : ""}?`}
        verb="Restore"
        tone="primary"
        action={restore}
        onConfirm={() => restore.mutate({ project })}
        onClose={onClose}
      >
        <p className="text-muted">
          Each is written back where its agent will find it. If a file lost its history and then went on, the old turns
          are joined to the new.
        </p>
        <Hint>
          Each goes to the machine that it came from. For a machine that has not been added in Settings, go there and
          run <code className="text-[0.9em] text-ink">rejoin transcript restore-all</code>
        </Hint>
      </Question>
    );
  }

  const { restored, failed } = restore.data;
  const done = restored > 0 || failed.length > 0 ? `Restored ${counted(restored, "conversation")}` : "All are on disk";
  return (
    <Dialog title={done} onClose={onClose}>
      {failed.length > 0 && (
        <>
          <p className="text-danger">{counted(failed.length, "conversation")} could not be restored:</p>
          <ul className="flex max-h-64 flex-col gap-2 overflow-y-auto text-sm wrap-anywhere">
            {failed.map((one) => (
              <li key={one.conversationId}>
                <Link href={conversationPath(one.conversationId)} className="text-accent underline">
                  {titleOf(one)}
                </Link>
                <p className="text-muted">{one.error}</p>
              </li>
            ))}
          </ul>
        </>
      )}
      <Button tone="primary" className="self-end" onClick={onClose}>
        Done
      </Button>
    </Dialog>
  );
}
