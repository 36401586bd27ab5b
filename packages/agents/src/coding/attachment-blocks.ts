import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { type Attachment, isImageType, isTextType, MAX_IMAGE_BYTES_TOGETHER } from "@rejoin/protocol";
import type { FetchAttachment } from "../attachments/fetch-attachment.ts";
import { sendableTypeOf } from "../attachments/images.ts";

/** In one prompt: some 25,000 tokens. An agent reads what it needs of any more. */
const MAX_EMBEDDED_BYTES = 100 * 1024;

export interface AttachmentContext {
  takes: acp.PromptCapabilities;
  fetch: FetchAttachment;
  /** Gives the path of the file that it has written. */
  write(attachment: Attachment, bytes: Buffer): Promise<string>;
}

/** Images and short texts go in the prompt, if the agent takes them. Anything else is a file for it to open. */
export async function attachmentBlocks(
  attachments: Attachment[],
  { takes, fetch, write }: AttachmentContext,
): Promise<acp.ContentBlock[]> {
  const blocks: acp.ContentBlock[] = [];
  let imageRoom = takes.image ? MAX_IMAGE_BYTES_TOGETHER : 0;
  let textRoom = takes.embeddedContext ? MAX_EMBEDDED_BYTES : 0;
  for (const attachment of attachments) {
    const { mediaType: mimeType } = attachment;
    const bytes = await fetch(attachment);
    const size = bytes.length;
    const imageType = isImageType(mimeType) && size <= imageRoom && sendableTypeOf(bytes);
    if (imageType) {
      imageRoom -= size;
      blocks.push({ type: "image", mimeType: imageType, data: bytes.toString("base64") });
      continue;
    }
    const path = await write(attachment, bytes);
    const uri = pathToFileURL(path).href;
    // Codex would pass an embedded PDF or the like to its model as base64, so only text is embedded.
    if (isTextType(mimeType) && size > 0 && size <= textRoom && isUtf8(bytes)) {
      textRoom -= size;
      blocks.push({ type: "resource", resource: { uri, mimeType, text: bytes.toString() } });
    } else blocks.push({ type: "resource_link", name: basename(path), uri, mimeType, size });
  }
  return blocks;
}
