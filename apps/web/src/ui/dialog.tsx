import type { ReactNode } from "react";
import { Modal } from "./modal.tsx";

export interface DialogProps {
  title: string;
  onClose(): void;
  children: ReactNode;
}

export function Dialog({ title, onClose, children }: DialogProps): ReactNode {
  return (
    <Modal label={title} onClose={onClose} className="m-auto w-md max-w-[92vw] rounded-2xl border bg-raised shadow-xl">
      <div className="flex flex-col gap-4 p-5">
        <h2 className="font-semibold text-lg wrap-anywhere">{title}</h2>
        {children}
      </div>
    </Modal>
  );
}
