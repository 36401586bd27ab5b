import type { Attachment } from "@rejoin/protocol";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { onFirstClick } from "../ui/first-click.ts";
import { AttachmentTile } from "./attachment-tile.tsx";

interface RemovableAttachmentsProps {
  attachments: readonly Attachment[];
  conversationId: string | null;
  onRemove(attachment: Attachment): void;
}

export function RemovableAttachments({ attachments, conversationId, onRemove }: RemovableAttachmentsProps): ReactNode {
  return (
    <ul className="flex gap-3 overflow-x-auto pt-2 pr-2 empty:hidden">
      {attachments.map((attachment) => (
        <li key={attachment.id} className="relative shrink-0">
          <AttachmentTile attachment={attachment} conversationId={conversationId} className="size-14" />
          <button
            type="button"
            aria-label={`Remove ${attachment.name}`}
            onClick={onFirstClick(() => onRemove(attachment))}
            className="absolute -top-2 -right-2 flex size-6 rounded-full border bg-raised text-muted hover:text-ink pointer-coarse:after:absolute pointer-coarse:after:-inset-2"
          >
            <X className="m-auto size-3.5" />
          </button>
        </li>
      ))}
    </ul>
  );
}
