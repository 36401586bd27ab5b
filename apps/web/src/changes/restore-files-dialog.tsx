import { newId, type RestorePreview as Preview } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { FilesDialog } from "./files-dialog.tsx";
import { RestorePreview, type RestoreTarget } from "./restore-preview.tsx";

interface RestoreFilesDialogProps extends RestoreTarget {
  title: string;
  onClose(): void;
  onDone(): void;
}

export function RestoreFilesDialog({ title, onClose, onDone, ...target }: RestoreFilesDialogProps): ReactNode {
  // The dialog keeps one id, so that pressing again after a lost reply restores only once.
  const [id] = useState(() => newId());
  const [preview, setPreview] = useState<Preview | null>(null);
  const restore = useAction("restoreFiles");
  const buttons = (
    <>
      <div className="w-full empty:hidden">
        <ErrorText error={restore.error} />
      </div>
      <Button onClick={onClose}>Cancel</Button>
      <Button
        tone={preview?.totals.byOthers ? "danger" : "primary"}
        disabled={!preview?.totals.files || restore.isPending}
        onClick={() => restore.mutate({ ...target, id, fingerprint: preview?.fingerprint }, { onSuccess: onDone })}
      >
        {restore.isPending ? "Restoring…" : "Restore"}
      </Button>
    </>
  );
  return (
    <FilesDialog title={title} buttons={buttons} onClose={onClose}>
      <RestorePreview {...target} onPreview={setPreview} />
    </FilesDialog>
  );
}
