import type { Attachment } from "@rejoin/protocol";
import type { ClipboardEvent } from "react";

/** Who a prompt goes to. */
export interface Recipient {
  agent: string | null | undefined;
  /** As the agent's session reports it. A new chat has no session, and gives `hostId` so that this can be looked up. */
  takesImages?: boolean | null;
  hostId?: string;
}

export interface Attaching {
  list: Attachment[];
  /** The recipient is known to take files. */
  isOffered: boolean;
  /** Files are held over the page. */
  isDropping: boolean;
  /** Some files are still being read, so a prompt that was sent now would lack them. */
  isBusy: boolean;
  /** Why the recipient cannot be sent these attachments. */
  refusal: string | null;
  attach(files: File[]): void;
  onPaste(event: ClipboardEvent): void;
}
