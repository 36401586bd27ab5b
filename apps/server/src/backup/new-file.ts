import { randomBytes } from "node:crypto";
import { lstatSync, rmSync } from "node:fs";
import { type FileHandle, link, open, rename } from "node:fs/promises";
import { dirname } from "node:path";
import { syncPath } from "@rejoin/store";

export const DRAFT_SUFFIX = ".partial";

/** Makes a file that only its user can read. It appears once `fill` has ended and it is on disk, and replaces nothing. */
export async function writeNewFile<Result>(
  path: string,
  fill: (draft: FileHandle, draftPath: string) => Promise<Result>,
): Promise<Result> {
  const assertFree = (): void => {
    if (lstatSync(path, { throwIfNoEntry: false })) throw new Error(`${path} exists. Choose another name.`);
  };
  assertFree();
  const draftPath = `${path}.${randomBytes(4).toString("hex")}${DRAFT_SUFFIX}`;
  const draft = await open(draftPath, "wx", 0o600).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(`No file can be made in ${dirname(path)} (${code}).`);
  });
  try {
    const result = await fill(draft, draftPath);
    await draft.sync();
    // Unlike a rename, a link fails if the name has been taken meanwhile. Some file systems have no links.
    await link(draftPath, path).catch(() => {
      assertFree();
      return rename(draftPath, path);
    });
    syncPath(dirname(path));
    return result;
  } finally {
    await draft.close();
    rmSync(draftPath, { force: true });
  }
}
