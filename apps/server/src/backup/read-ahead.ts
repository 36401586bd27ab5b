import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { open, unlink } from "node:fs/promises";
import { join } from "node:path";

const READ_BYTES = 256 * 1024;

/**
 * Gives what `produce` writes, by way of a file in `folder`, so that it never waits for the reader. Once the reader has
 * left, its next write throws.
 */
export async function* readAhead(
  folder: string,
  produce: (write: (bytes: Buffer) => Promise<void>) => Promise<void>,
): AsyncGenerator<Buffer> {
  const path = join(folder, `read-ahead-${randomUUID()}`);
  const file = await open(path, "wx+", 0o600);
  try {
    // With no name it cannot be opened by anyone else, or outlive a crash.
    await unlink(path);
    const news = new EventEmitter();
    let written = 0;
    let hasEnded = false;
    const produced = produce(async (bytes) => {
      await file.writeFile(bytes);
      written += bytes.length;
      news.emit("change");
    });
    const end = (): void => {
      hasEnded = true;
      news.emit("change");
    };
    produced.then(end, end);

    for (let position = 0; position < written || !hasEnded; ) {
      if (position === written) {
        await once(news, "change");
        continue;
      }
      const room = Buffer.allocUnsafe(Math.min(READ_BYTES, written - position));
      const { bytesRead } = await file.read(room, 0, room.length, position);
      position += bytesRead;
      yield room.subarray(0, bytesRead);
    }
    await produced;
  } finally {
    await file.close();
  }
}
