import type { ReactNode } from "react";
import { PromptAttachments, type PromptAttachmentsProps } from "../attachments/prompt-attachments.tsx";
import { PlainText } from "./plain-text.tsx";

interface PromptBubbleProps extends PromptAttachmentsProps {
  text: string;
  children: ReactNode;
}

/** A person's words are shown as they typed them, not as Markdown. */
export function PromptBubble({ text, children, ...attached }: PromptBubbleProps): ReactNode {
  return (
    <div className="flex flex-col items-end pt-3">
      <PromptAttachments {...attached} />
      {(text.trim() !== "" || attached.attachments.length === 0) && (
        <PlainText text={text} className="max-w-[85%] rounded-2xl rounded-br-md bg-tint px-4 py-2.5" />
      )}
      <div className="flex min-h-8 items-center gap-2 text-muted text-xs pointer-coarse:min-h-11">{children}</div>
    </div>
  );
}
