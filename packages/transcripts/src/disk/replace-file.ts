import type { Stats } from "node:fs";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { clearAbandonedTemporaries, newTemporaryIn } from "./temporaries.ts";

/** Written aside and then moved into place, so that an agent never reads half a file. `lastCheck` can call it off. */
export async function replaceFile(
  path: string,
  bytes: AsyncIterable<Buffer>,
  like: Pick<Stats, "mode" | "uid" | "gid"> | null,
  lastCheck?: () => Promise<void>,
): Promise<void> {
  await clearAbandonedTemporaries(dirname(path));
  const temporary = newTemporaryIn(dirname(path));
  const handle = await open(temporary, "wx", 0o600);
  try {
    await writeFile(handle, bytes);
    if (like) await handle.chmod(like.mode & 0o777);
    // Or the agent could no longer write a file that root had repaired.
    if (like && process.getuid?.() === 0) await handle.chown(like.uid, like.gid);
    await handle.sync();
    await lastCheck?.();
    await rename(temporary, path);
  } finally {
    await handle.close();
    await rm(temporary, { force: true });
  }
}
