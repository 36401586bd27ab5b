// An export holds its attachments' bytes after its messages, in base64, and reads them a part at a time.
import { type Attachment, ignoreNotFound, isImageType } from "@rejoin/protocol";
import type { Access, Store } from "@rejoin/store";

/** What a prompt's Markdown refers to its attachment by. */
export const labelOf = ({ id }: Attachment): string => `attachment-${id}`;

export async function* attachmentsAsMarkdown(store: Store, access: Access, ids: Set<string>): AsyncGenerator<string> {
  for await (const attachment of findAll(store, access, ids)) {
    // No viewer runs what it is told are plain bytes.
    const mediaType = isImageType(attachment.mediaType) ? attachment.mediaType : "application/octet-stream";
    yield `\n[${labelOf(attachment)}]: data:${mediaType};base64,`;
    yield* store.attachments.read(access, attachment.id);
    yield "\n";
  }
}

/** The elements of an array. */
export async function* attachmentsAsJson(store: Store, access: Access, ids: Set<string>): AsyncGenerator<string> {
  let separator = "\n";
  for await (const attachment of findAll(store, access, ids)) {
    yield `${separator}${JSON.stringify(attachment).slice(0, -1)},"base64":"`;
    yield* store.attachments.read(access, attachment.id);
    yield '"}';
    separator = ",\n";
  }
}

/** A writer's message can name one that was never uploaded. */
async function* findAll(store: Store, access: Access, ids: Set<string>): AsyncGenerator<Attachment> {
  for (const id of ids) {
    const attachment = await store.attachments.get(access, id).catch(ignoreNotFound);
    if (attachment) yield attachment;
  }
}
