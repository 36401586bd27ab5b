import type { ReactNode } from "react";
import { Button } from "./button.tsx";
import { Dialog, type DialogProps } from "./dialog.tsx";
import { ErrorText } from "./notices.tsx";

interface QuestionProps extends DialogProps {
  verb: string;
  tone: "primary" | "danger";
  action: { isPending: boolean; error: Error | null };
  onConfirm(): void;
}

/** A dialog that asks before something is done. */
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
