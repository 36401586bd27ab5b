import type { ServerLink } from "@rejoin/link";
import { type Attachment, RejoinError } from "@rejoin/protocol";

export type FetchAttachment = (attachment: Attachment) => Promise<Buffer>;

/** Each part is asked for until it comes, so a server that is away for a while costs only the wait. */
export function attachmentFetcher(server: ServerLink, conversationId: string, signal: AbortSignal): FetchAttachment {
  return async ({ id: attachmentId, name }) => {
    const parts: Buffer[] = [];
    const readNext = (): Promise<string | null> =>
      server.call("readAttachment", { conversationId, attachmentId, part: parts.length });
    try {
      for (;;) {
        const part = await server.persevere(readNext, signal);
        if (part === null) return Buffer.concat(parts);
        parts.push(Buffer.from(part, "base64"));
      }
    } catch (error) {
      if (!(error instanceof RejoinError)) throw error;
      throw new RejoinError(error.code, `"${name}" could not be fetched. ${error.message}`, { cause: error });
    }
  };
}
