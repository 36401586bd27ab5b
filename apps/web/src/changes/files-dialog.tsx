import { clsx } from "clsx";
import type { ReactNode } from "react";
import { Modal } from "../ui/modal.tsx";

interface FilesDialogProps {
  title: string;
  isWide?: boolean;
  buttons: ReactNode;
  onClose(): void;
  children: ReactNode;
}

/** Its buttons stay in sight however long its list is. */
export function FilesDialog({ title, isWide, buttons, onClose, children }: FilesDialogProps): ReactNode {
  const width = isWide ? "w-4xl" : "w-xl";
  return (
    <Modal
      label={title}
      onClose={onClose}
      className={clsx("m-auto max-w-[96vw] rounded-2xl border bg-raised shadow-xl", width)}
    >
      <div className="flex max-h-[88dvh] flex-col gap-2 py-4">
        <h2 className="px-4 font-semibold text-lg sm:px-5">{title}</h2>
        <div className="flex min-h-0 flex-col gap-3 overflow-y-auto px-4 py-1 text-sm sm:px-5">{children}</div>
        <div className="flex flex-wrap justify-end gap-2 px-4 pt-1 sm:px-5">{buttons}</div>
      </div>
    </Modal>
  );
}
