// The files that go with a prompt, and which of them an agent can take.
import * as z from "zod";
import { MAX_ATTACHMENTS, MAX_IMAGE_BYTES, MAX_IMAGE_BYTES_TOGETHER, MAX_MODEL_TEXT_BYTES } from "./limits.ts";
import { Id, type Message, Natural } from "./records.ts";

export const MediaType = z
  .string()
  .regex(/^[\w.+-]{1,100}\/[\w.+-]{1,100}$/, "must be a media type, such as image/png");

export const Attachment = z.object({ id: Id, name: z.string(), mediaType: MediaType, size: Natural });
export type Attachment = z.infer<typeof Attachment>;

export const Attachments = z.array(Attachment);

/** A writer can put anything in a message's `data`, so a list that does not fit counts as none. */
export function attachmentsOf(message: Pick<Message, "data"> | undefined): Attachment[] {
  const listed = message?.data?.attachments;
  return (Array.isArray(listed) && listed.length <= MAX_ATTACHMENTS && Attachments.safeParse(listed).data) || [];
}

/** One that browsers and models can all show. SVG is markup, and counts as text. */
export const isImageType = (mediaType: string): boolean => /^image\/(png|jpeg|gif|webp)$/.test(mediaType);

export const isTextType = (mediaType: string): boolean => /^text\/|[/+](json|xml|yaml)$/.test(mediaType);

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  if (bytes >= 1024 ** 3) return `${Number((bytes / 1024 ** 3).toFixed(1))} GB`;
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KB` : `${Number((bytes / 1024 ** 2).toFixed(1))} MB`;
}

/** Stands for a prompt where there is room for only a line. */
export function summaryOf(text: string, attachments: readonly Attachment[] = []): string {
  return text.trim() ? text : attachments.map(({ name }) => name).join(", ");
}

/** Why an agent cannot be sent these, or null if it can. A coding agent opens any file for itself. */
export function refusalOf(agent: string | null | undefined, attachments: readonly Attachment[]): string | null {
  if (attachments.length > MAX_ATTACHMENTS) return `A prompt takes at most ${MAX_ATTACHMENTS} attachments.`;
  if (agent === "demo" && attachments.length > 0) return "The demo takes no attachments.";
  if (agent !== "model") return null;
  const room = { images: MAX_IMAGE_BYTES_TOGETHER, text: MAX_MODEL_TEXT_BYTES };
  const left = { ...room };
  for (const { name, mediaType, size } of attachments) {
    const kind = isImageType(mediaType) ? "images" : isTextType(mediaType) && "text";
    if (!kind) return `The model cannot read "${name}". It takes text files, and PNG, JPEG, GIF and WebP images.`;
    if (kind === "images" && size > MAX_IMAGE_BYTES) {
      return `"${name}" is too large for the model, which takes an image of up to ${formatSize(MAX_IMAGE_BYTES)}.`;
    }
    left[kind] -= size;
    if (left[kind] < 0)
      return `"${name}" does not fit. The model takes ${formatSize(room[kind])} of ${kind} in a prompt.`;
  }
  return null;
}
