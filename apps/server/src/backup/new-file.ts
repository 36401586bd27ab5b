import { randomBytes } from "node:crypto";
import { lstatSync, rmSync } from "node:fs";
import { type FileHandle, link, open, rename } from "node:fs/promises";
import { dirname } from "node:path";
import { syncPath } from "@rejoin/store";

export const TEMPORARY_SUFFIX = ".partial";

/** Makes a file that only its user can read. It appears once `fill` has ended and it is on disk, and replaces nothing. */
export async function writeNewFile<Result>(
  path: string,
  fill: (temporary: FileHandle, temporaryPath: string) => Promise<Result>,
): Promise<Result> {
  const assertFree = (): void => {
    if (lstatSync(path, { throwIfNoEntry: false })) throw new Error(`${path} exists. Choose another name.`);
  };
  assertFree();
  const temporaryPath = `${path}.${randomBytes(4).toString("hex")}${TEMPORARY_SUFFIX}`;
  const temporary = await open(temporaryPath, "wx", 0o600).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(`No file can be made in ${dirname(path)} (${code}).`);
  });
  try {
    const result = await fill(temporary, temporaryPath);
    await temporary.sync();
    // Unlike a rename, a link fails if the name has been taken meanwhile. Some file systems have no links.
    await link(temporaryPath, path).catch(() => {
      assertFree();
      return rename(temporaryPath, path);
    });
    syncPath(dirname(path));
    return result;
  } finally {
    await temporary.close();
    rmSync(temporaryPath, { force: true });
  }
}
