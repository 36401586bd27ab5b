import { type Attachment, attachmentPath } from "@rejoin/protocol";
import { readFile, storeFile } from "./file-store.ts";

/**
 * Downloads a withdrawn prompt's attachments. Their draft can outlast the server's copy, or move to another conversation.
 * It never fails, since the server's copy serves meanwhile.
 */
export async function keepCopies(conversationId: string, attachments: Attachment[]): Promise<void> {
  const keep = async (attachment: Attachment): Promise<void> => {
    if (await readFile(attachment)) return;
    const response = await fetch(attachmentPath(conversationId, attachment.id));
    if (response.ok) await storeFile(attachment.id, await response.blob());
  };
  await Promise.allSettled(attachments.map(keep));
}
