import { randomUUID } from "node:crypto";
import { constants, type Stats, writeFileSync } from "node:fs";
import { type FileHandle, lstat, open, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { MAX_CHUNK_BYTES } from "@rejoin/protocol";
import { Decompress } from "fzstd";

/** Most headers fit in this, and most files are then read only once more. */
const FIRST_READ_BYTES = 16 * 1024;
const MAX_SMALL_FILE_BYTES = 16 * 1024 * 1024;
// Without O_NONBLOCK, a named pipe put in the file's place would hang the open.
const READ_ONLY = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export const isMissing = (error: unknown): boolean =>
  ["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");

/** Null if what was asked about does not exist. Any other failure stays one. */
export function unlessMissing<Result>(attempt: Promise<Result>): Promise<Result | null> {
  return attempt.catch((error) => (isMissing(error) ? null : Promise.reject(error)));
}

/** The path of a compressed transcript's plain bytes. Any other is its own. */
export const plainPathOf = (path: string): string => path.replace(/(?<=\.jsonl)\.zst$/, "");

/** Enough to tell that a file has changed. */
export type FileState = Pick<Stats, "ino" | "size" | "mtimeMs" | "ctimeMs">;

export function fingerprintOf({ ino, size, mtimeMs, ctimeMs }: FileState): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

/** Looks at a file, whose path has had its links resolved. No link is followed, to it or to its folder. */
export async function examine(path: string): Promise<Stats> {
  const [stats, folder] = await Promise.all([lstat(path), realpath(dirname(path))]);
  if (stats.isSymbolicLink() || folder !== resolve(dirname(path))) {
    throw new Error("It is behind a symbolic link, and those are not followed.");
  }
  if (!stats.isFile()) throw new Error("It is not a regular file.");
  return stats;
}

/** A file that is open for reading. A compressed transcript reads as its plain bytes, which is how its agent counts. */
export class SourceFile {
  readonly stats: Stats;
  /** As it was when the file was opened. */
  readonly size: number;
  readonly #handle: FileHandle;

  /** `seen` is for a caller that has examined the file already, and must get that very one. */
  static async use<Result>(path: string, work: (file: SourceFile) => Promise<Result>, seen?: Stats): Promise<Result> {
    const examined = seen ?? (await examine(path));
    const handles = [await open(path, READ_ONLY)] as [FileHandle, ...FileHandle[]];
    try {
      const stats = await handles[0].stat();
      if (stats.dev !== examined.dev || stats.ino !== examined.ino) {
        throw new Error("Another file took its place while it was being opened.");
      }
      const file = new SourceFile(handles[0], stats, stats.size);
      if (plainPathOf(path) === path) return await work(file);
      const plain = await openUnnamedFile();
      handles.push(plain);
      await expand(file, plain);
      return await work(new SourceFile(plain, stats, (await plain.stat()).size));
    } finally {
      await Promise.all(handles.map((handle) => handle.close()));
    }
  }

  private constructor(handle: FileHandle, stats: Stats, size: number) {
    this.#handle = handle;
    this.stats = stats;
    this.size = size;
  }

  /** Gives fewer bytes only where the file ends. */
  async read(offset: number, length: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - offset)));
    let filled = 0;
    while (filled < bytes.length) {
      const { bytesRead } = await this.#handle.read(bytes, filled, bytes.length - filled, offset + filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return bytes.subarray(0, filled);
  }

  async *pieces(end = this.size, start = 0): AsyncGenerator<Buffer> {
    for (let offset = start; offset < end; ) {
      const bytes = await this.read(offset, Math.min(offset ? MAX_CHUNK_BYTES : FIRST_READ_BYTES, end - offset));
      if (bytes.length === 0) return;
      offset += bytes.length;
      yield bytes;
    }
  }
}

/** For a file that only adds a nicety, such as a title. Null if it cannot be had, for whatever reason. */
export async function readSmallFile(path: string): Promise<string | null> {
  try {
    const bytes = await SourceFile.use(path, (file) => file.read(0, MAX_SMALL_FILE_BYTES));
    return bytes.toString();
  } catch {
    return null;
  }
}

/** It has no name, so not even a crash leaves a copy of a transcript behind. */
async function openUnnamedFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `rejoin-${randomUUID()}`);
  const handle = await open(path, "wx+", 0o600);
  await rm(path);
  return handle;
}

async function expand(compressed: SourceFile, plain: FileHandle): Promise<void> {
  // Written as it comes, since a little input can stand for a great deal of output.
  const decoder = new Decompress((bytes) => writeFileSync(plain.fd, bytes));
  try {
    for await (const bytes of compressed.pieces()) decoder.push(bytes);
    decoder.push(new Uint8Array(), true);
  } catch (cause) {
    throw new Error(`It could not be decompressed: ${(cause as Error).message}.`, { cause });
  }
}
