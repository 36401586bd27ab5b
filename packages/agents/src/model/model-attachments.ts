// A model remembers nothing, so each request carries the attachments of earlier prompts too, as far as they fit.
import type { ServerLink, TurnRequest } from "@rejoin/link";
import {
  type Attachment,
  attachmentsOf,
  isImageType,
  isPrompt,
  isTextType,
  MAX_ATTACHMENTS,
  MAX_IMAGE_BYTES_TOGETHER,
  MAX_IMAGE_SIDE,
  MAX_MODEL_TEXT_BYTES,
  RejoinError,
} from "@rejoin/protocol";
import type { ImagePart, TextPart } from "ai";
import type { Agent } from "../agent.ts";
import { attachmentFetcher, type FetchAttachment } from "../attachments/fetch-attachment.ts";
import { sendableTypeOf } from "../attachments/images.ts";

/** Some providers take no more images than this, or only smaller ones. */
const MAX_SENT = 2 * MAX_ATTACHMENTS;
/** How endpoints say that their model cannot see. */
const ABOUT_IMAGES = /image|vision|multi-?modal|content.{0,40}string/i;

export type Part = TextPart | ImagePart;

export interface ModelRequest extends TurnRequest {
  /** By id, the attachments that are sent. Any other is only named. */
  attached?: Map<string, Part>;
}

/** Fetches a turn's attachments before the model is asked, so that the wait is not taken for the model's silence. */
export function withAttachments(
  model: (request: ModelRequest, signal: AbortSignal) => ReturnType<Agent>,
  server: ServerLink,
): Agent {
  return async function* (request, signal) {
    const attached = await fetchNewest(request, attachmentFetcher(server, request.conversationId, signal));
    let hasBegun = false;
    try {
      for await (const event of model({ ...request, attached }, signal)) {
        hasBegun ||= event.type !== "notice";
        yield event;
      }
    } catch (error) {
      // Otherwise, after a change to a model that cannot see, an old image would have every later prompt refused.
      const images = [...attached].flatMap(([id, { type }]) => (type === "image" ? [id] : []));
      const areAllEarlier = images.length > 0 && !attachmentsOf(request.prompt).some(({ id }) => images.includes(id));
      if (hasBegun || !areAllEarlier || !ABOUT_IMAGES.test((error as Error).message)) throw error;
      for (const id of images) attached.delete(id);
      yield {
        type: "notice",
        text: "The model refused this conversation's earlier images, so it answers without them.",
      };
      // That the history is abridged has been said by now.
      yield* model({ ...request, attached, isAbridged: false }, signal);
    }
  };
}

export function partOf({ id, name }: Attachment, { attached }: ModelRequest): Part {
  const text = `[The attachment ${JSON.stringify(name)} is not included any more.]`;
  return attached?.get(id) ?? { type: "text", text };
}

/** It throws if one of the prompt's own cannot be sent, since an answer that ignored it would mislead. */
async function fetchNewest({ prompt, earlier }: TurnRequest, fetch: FetchAttachment): Promise<Map<string, Part>> {
  const own = attachmentsOf(prompt);
  const attached = new Map<string, Part>();
  const room = { image: MAX_IMAGE_BYTES_TOGETHER, text: MAX_MODEL_TEXT_BYTES };
  for (const attachment of [...own, ...earlier.filter(isPrompt).flatMap(attachmentsOf).reverse()]) {
    const { id, name, mediaType, size } = attachment;
    if (attached.has(id) || attached.size === MAX_SENT) continue;
    try {
      const kind = isImageType(mediaType) ? "image" : isTextType(mediaType) && "text";
      if (!kind || size > room[kind]) throw new RejoinError("conflict", `The model cannot take "${name}".`);
      const bytes = await fetch(attachment);
      attached.set(id, kind === "image" ? imagePart(name, bytes) : textPart(name, bytes));
      room[kind] -= bytes.length;
    } catch (error) {
      if (own.includes(attachment) || !(error instanceof RejoinError)) throw error;
    }
  }
  return attached;
}

function imagePart(name: string, image: Buffer): ImagePart {
  const mediaType = sendableTypeOf(image);
  if (mediaType) return { type: "image", image, mediaType };
  const limit = `${MAX_IMAGE_SIDE.toLocaleString("en")} pixels on a side`;
  throw new RejoinError("conflict", `The model cannot read "${name}". It is damaged, or over ${limit}.`);
}

function textPart(name: string, bytes: Buffer): TextPart {
  return { type: "text", text: `<attachment name=${JSON.stringify(name)}>\n${bytes}\n</attachment>` };
}
