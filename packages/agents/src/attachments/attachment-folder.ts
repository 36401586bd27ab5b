import { mkdir, readdir, rm, rmdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ServerLink } from "@rejoin/link";
import { type Attachment, RejoinError } from "@rejoin/protocol";

/** An agent may open a file again many turns later. This is real time, since it is compared with the file's. */
const KEPT_MS = 30 * 24 * 60 * 60_000;
/** At four bytes each, these fit in a file system's 255. */
const MAX_NAME_CHARACTERS = 60;
/** Holds the conversation's record. It cannot clash with an attachment's folder, since no id has a dot. */
const RECORD_FOLDER = "whole.record";

/** The attachments that a host has written out for its agents to open, as `<conversation>/<attachment>/<name>`. */
export class AttachmentFolder {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  /** Gives its path. */
  async write(conversationId: string, { id, name }: Pick<Attachment, "id" | "name">, bytes: Buffer): Promise<string> {
    const folder = join(this.#root, conversationId, id);
    const path = join(folder, fileNameOf(name));
    // Whatever an agent has made of an earlier copy is not written through.
    await remove(folder);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(path, bytes, { mode: 0o600 });
    return path;
  }

  /** A conversation in words, for an agent that takes it over. */
  writeRecord(conversationId: string, text: string): Promise<string> {
    return this.write(conversationId, { id: RECORD_FOLDER, name: "conversation.txt" }, Buffer.from(text));
  }

  forget(conversationId: string): Promise<void> {
    return remove(join(this.#root, conversationId));
  }

  /** Removes old files, and those whose conversation was deleted or moved while the host was away. */
  async tidy(server: ServerLink): Promise<void> {
    for (const conversationId of await namesIn(this.#root)) {
      for (const attachmentId of await namesIn(join(this.#root, conversationId))) {
        const folder = join(this.#root, conversationId, attachmentId);
        // Asking for a part past the end shows whether it still exists, and transfers nothing.
        const asked: Promise<unknown> =
          attachmentId === RECORD_FOLDER
            ? server.call("readRecord", { conversationId, after: 2 ** 30 })
            : server.call("readAttachment", { conversationId, attachmentId, part: 2 ** 30 });
        const isGone = await asked.then(
          () => false,
          (error) => ["not_found", "forbidden"].includes(RejoinError.from(error).code),
        );
        const written = await stat(folder).catch(() => null);
        if (isGone || (written && written.mtimeMs < Date.now() - KEPT_MS)) await remove(folder);
      }
      // It fails unless the folder is empty.
      await rmdir(join(this.#root, conversationId)).catch(() => {});
    }
  }
}

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);
const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

/** One that needs no quoting in a shell or a Markdown link. A long name keeps its end, which tells its kind. */
function fileNameOf(name: string): string {
  const plain = Array.from(name.replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "_")).slice(-MAX_NAME_CHARACTERS);
  return plain.join("").replace(/^[.-]|^$/, "_$&");
}
