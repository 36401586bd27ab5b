import { isCodingAgent, isImageType } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import type { ReactNode } from "react";
import type { Draft } from "../chat/draft.ts";
import type { Attaching, Recipient } from "./attaching.ts";
import { RemovableAttachments } from "./removable-attachments.tsx";

interface TrayProps {
  draft: Draft;
  attaching: Attaching;
  recipient: Recipient | undefined;
}

/** What is attached to the draft, and what its agent will not be able to do with that. */
export function AttachmentTray({ draft, attaching, recipient }: TrayProps): ReactNode {
  const { list, refusal, isBusy, isDropping } = attaching;
  const { agent, hostId, takesImages } = recipient ?? {};
  const hasImage = list.some(({ mediaType }) => isImageType(mediaType));
  const isUnknown = agent && isCodingAgent(agent) && hasImage && takesImages === undefined;
  const offer = useRead("getAgentOffer", isUnknown ? { agentId: agent, hostId } : null).data;
  const isBlind = hasImage && (takesImages ?? offer?.takesImages) === false;
  const unread = list.find(({ name }) => /\.hei[cf]$/i.test(name));
  const note =
    (isDropping && "Drop to attach.") ||
    (isBusy && "Attaching…") ||
    (isBlind && "This agent cannot be shown images. It gets them only as files, which it may be unable to read.") ||
    (unread && `This browser cannot convert "${unread.name}". Save it as a JPEG for the agent to see it.`);
  if (list.length === 0 && !note) return null;
  return (
    <section aria-label="Attachments" className="flex flex-col gap-1">
      <RemovableAttachments
        attachments={list}
        conversationId={draft.conversationId}
        onRemove={(attachment) => draft.attachments.remove([attachment])}
      />
      {refusal && (
        <p role="alert" className="text-danger text-sm wrap-anywhere">
          {refusal}
        </p>
      )}
      <p role="status" className="text-muted text-sm wrap-anywhere empty:hidden">
        {note}
      </p>
    </section>
  );
}
