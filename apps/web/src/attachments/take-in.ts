import {
  type Attachment,
  formatSize,
  isImageType,
  isTextType,
  MAX_ATTACHMENT_BYTES,
  MAX_ATTACHMENTS,
  MAX_FILE_NAME_LENGTH,
  MediaType,
  newId,
} from "@rejoin/protocol";
import type { DraftAttachments } from "./draft-attachments.ts";
import { storeFile } from "./file-store.ts";
import { fitImage } from "./fit-image.ts";

/** A photo may be larger than the limit until it is fitted. Decoding one past this could end a phone's tab. */
const MAX_PHOTO_BYTES = 3 * MAX_ATTACHMENT_BYTES;
const SNIFFED_BYTES = 8192;
const UNKNOWN_TYPE = "application/octet-stream";

/** Adds to a draft each file that it can, and then throws with a line for each that it could not. */
export async function takeIn(files: File[], draft: DraftAttachments): Promise<void> {
  const refusals: string[] = [];
  for (const [index, file] of files.entries()) {
    if (draft.list.length >= MAX_ATTACHMENTS) {
      const rest = index === files.length - 1 ? `"${file.name}" was` : `The last ${files.length - index} files were`;
      refusals.push(`${rest} not attached. A prompt takes at most ${MAX_ATTACHMENTS}.`);
      break;
    }
    await store(file).then(
      (attachment) => draft.add([attachment]),
      ({ message }: Error) => refusals.push(`"${file.name}" was not attached. ${message}`),
    );
  }
  if (refusals.length > 0) throw new Error(refusals.join("\n"));
}

async function store(given: File): Promise<Attachment> {
  const start = await given
    .slice(0, SNIFFED_BYTES)
    .arrayBuffer()
    .catch(() => Promise.reject(new Error("It is a folder, or cannot be read.")));
  if (given.size === 0) throw new Error("It is empty.");
  const isPicture = /^image\/(?!svg)/.test(given.type) || /\.hei[cf]$/i.test(given.name);
  const image = isPicture && given.size <= MAX_PHOTO_BYTES ? await fitImage(given) : null;
  const file = image ?? given;
  if (file.size > MAX_ATTACHMENT_BYTES) {
    throw new Error(`It is ${formatSize(file.size)}, and the limit is ${formatSize(MAX_ATTACHMENT_BYTES)}.`);
  }
  const id = newId();
  await storeFile(id, file).catch(({ message }: Error) => {
    throw new Error(`This browser could not store it. ${message}`);
  });
  const name = file.name.slice(-MAX_FILE_NAME_LENGTH).toWellFormed() || "file";
  return { id, name, mediaType: image?.type ?? typeOf(file, start), size: file.size };
}

/** A browser goes by the name alone, and so takes TypeScript for video, and has no type for most source code. */
function typeOf({ type }: File, start: ArrayBuffer): string {
  const claimed = MediaType.safeParse(type).data ?? UNKNOWN_TYPE;
  if (claimed !== "application/pdf" && isText(start)) return isTextType(claimed) ? claimed : "text/plain";
  return isTextType(claimed) || isImageType(claimed) ? UNKNOWN_TYPE : claimed;
}

function isText(start: ArrayBuffer): boolean {
  try {
    // As a stream, since the last character may be cut in half.
    return !new TextDecoder("utf-8", { fatal: true }).decode(start, { stream: true }).includes("\0");
  } catch {
    return false;
  }
}
