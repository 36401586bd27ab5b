import { type Attachment, RejoinError, uploadRoute } from "@rejoin/protocol";
import type { Api } from "../api.ts";
import type { Requester } from "../timing.ts";
import type { Prompt } from "./storage.ts";

/** About the rate of a poor mobile link. An upload is given the time that it would take at this rate, as extra patience. */
export const SLOWEST_BYTES_PER_MS = 16;

/** Gives the bytes of a prompt's attachment, if they are on this device. */
export type ReadAttachment = (attachment: Attachment) => Promise<Blob | undefined>;

export interface UploadContext {
  api: Api;
  readAttachment?: ReadAttachment;
}

/** Uploading twice is harmless. An attachment that is not on this device came from a sent prompt, so the server has it. */
export async function upload(
  { conversationId }: Prompt,
  attachment: Attachment,
  request: Requester,
  { api, readAttachment }: UploadContext,
): Promise<void> {
  const { id: attachmentId, name, mediaType, size } = attachment;
  const file = await readAttachment?.(attachment);
  if (!file) return;
  const options = { file, headers: { "Content-Type": mediaType } };
  try {
    await request(
      (patience) => api.callRoute(uploadRoute, { conversationId, attachmentId, name }, { ...options, ...patience }),
      size / SLOWEST_BYTES_PER_MS,
    );
  } catch (cause) {
    if (!(cause instanceof RejoinError) || cause.code !== "too_large") throw cause;
    throw new RejoinError("too_large", `"${name}" could not be uploaded. ${cause.message}`, {
      cause,
      reason: cause.reason,
    });
  }
}
