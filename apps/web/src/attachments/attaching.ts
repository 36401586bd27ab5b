import type { Attachment } from "@rejoin/protocol";
import type { ClipboardEvent } from "react";

/** Who a prompt goes to. */
export interface Recipient {
  agent: string | null | undefined;
  /** What its session says. A new chat has none yet, and gives the machine whose agent is to be looked up. */
  takesImages?: boolean | null;
  hostId?: string;
}

export interface Attaching {
  list: Attachment[];
  /** The recipient is known to take files. */
  isOffered: boolean;
  /** Files are held over the page. */
  isDropping: boolean;
  /** Some are still being read, so a prompt that was sent now would lack them. */
  isBusy: boolean;
  /** Why the recipient cannot be sent them. */
  refusal: string | null;
  attach(files: File[]): void;
  onPaste(event: ClipboardEvent): void;
}
