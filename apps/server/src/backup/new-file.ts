import { randomBytes } from "node:crypto";
import { lstatSync, rmSync } from "node:fs";
import { type FileHandle, link, open, rename } from "node:fs/promises";
import { dirname } from "node:path";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Makes a file that only its user can read. It appears once `fill` has ended and it is on disk, and replaces nothing. */
export async function writeNewFile<Result>(
  path: string,
  fill: (draft: FileHandle, draftPath: string) => Promise<Result>,
): Promise<Result> {
  const assertFree = (): void => {
    if (lstatSync(path, { throwIfNoEntry: false })) throw new Error(`${path} exists. Choose another name.`);
  };
  assertFree();
  const draftPath = `${path}.${randomBytes(4).toString("hex")}.partial`;
  const draft = await open(draftPath, "wx", 0o600).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(`No file can be made in ${dirname(path)} (${code}).`);
  });
  const quit = (signal: NodeJS.Signals): void => {
    rmSync(draftPath, { force: true });
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.once(signal, quit);
  try {
    const result = await fill(draft, draftPath);
    await draft.sync();
    // Unlike a rename, a link fails if the name has been taken meanwhile. Some file systems have no links.
    await link(draftPath, path).catch(() => {
      assertFree();
      return rename(draftPath, path);
    });
    await syncFolder(dirname(path));
    return result;
  } finally {
    for (const signal of SIGNALS) process.off(signal, quit);
    await draft.close();
    rmSync(draftPath, { force: true });
  }
}

async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
