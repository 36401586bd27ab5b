import { type Attachment, attachmentPath, isImageType } from "@rejoin/protocol";
import type { ReactNode } from "react";
import { AttachmentTile } from "./attachment-tile.tsx";

export interface PromptAttachmentsProps {
  conversationId: string;
  attachments: readonly Attachment[];
  /** The server has them, so each can be opened or saved. */
  isSent: boolean;
}

export function PromptAttachments({ conversationId, attachments, isSent }: PromptAttachmentsProps): ReactNode {
  if (attachments.length === 0) return null;
  const imageSize = attachments.length > 1 ? "size-28" : "h-40 w-56";
  return (
    <ul aria-label="Attached" className="flex max-w-[85%] flex-wrap items-end justify-end gap-1.5 pb-1.5">
      {attachments.map((attachment) => {
        const tile = <AttachmentTile attachment={attachment} conversationId={conversationId} className={imageSize} />;
        const opening = isImageType(attachment.mediaType) ? { target: "_blank" } : { download: "" };
        return (
          <li key={attachment.id} className="min-w-0">
            {isSent ? (
              <a href={attachmentPath(conversationId, attachment.id)} {...opening} className="block rounded-xl">
                {tile}
              </a>
            ) : (
              tile
            )}
          </li>
        );
      })}
    </ul>
  );
}
