import { callPatiently, type ServerLink } from "@rejoin/link";
import { type Attachment, RejoinError } from "@rejoin/protocol";

export type FetchAttachment = (attachment: Attachment) => Promise<Buffer>;

/** Each part is asked for until it comes, so a server that is away for a while costs only the wait. */
export function attachmentFetcher(server: ServerLink, conversationId: string, signal: AbortSignal): FetchAttachment {
  return async ({ id: attachmentId, name }) => {
    const parts: Buffer[] = [];
    try {
      for (;;) {
        const wanted = { conversationId, attachmentId, part: parts.length };
        const part = await callPatiently(server, "readAttachment", wanted, signal);
        if (part === null) return Buffer.concat(parts);
        parts.push(Buffer.from(part, "base64"));
      }
    } catch (error) {
      if (!(error instanceof RejoinError)) throw error;
      throw new RejoinError(error.code, `"${name}" could not be fetched. ${error.message}`, { cause: error });
    }
  };
}
