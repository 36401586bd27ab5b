import type { ReactNode } from "react";
import { Button } from "./button.tsx";
import { Modal } from "./modal.tsx";
import { ErrorText } from "./notices.tsx";

interface DialogProps {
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

interface QuestionProps extends DialogProps {
  verb: string;
  tone: "primary" | "danger";
  action: { isPending: boolean; error: Error | null };
  onConfirm(): void;
}

export function Question({ title, verb, tone, action, onConfirm, onClose, children }: QuestionProps): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <form action={onConfirm} className="contents">
        {children}
        {/* In sight, however tall the rest is. */}
        <div className="-my-3 sticky bottom-0 flex flex-wrap justify-end gap-2 bg-raised py-3">
          <div className="w-full empty:hidden">
            <ErrorText error={action.error} />
          </div>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" tone={tone} disabled={action.isPending}>
            {verb}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
