import type { Stats } from "node:fs";
import { access, constants } from "node:fs/promises";
import { type BytePath, look, onDisk, parentsOf } from "./paths.ts";
import { usualMode } from "./shadow.ts";

/** Few enough that the host's other work with files gets its turn. */
const AT_ONCE = 32;
/** Git compares times to the second, and some file systems keep them to two. */
const CLOCK_GRAIN_MS = 2000;

/** Looks at the files that are new or touched since the last checkpoint, before git reads any of them. */
export class Inspection {
  readonly storable: BytePath[] = [];
  readonly leftOut: BytePath[] = [];
  readonly large: [BytePath, string][] = [];
  /** A further change to one of these might not show in its times, so the next checkpoint looks again. */
  readonly recent: BytePath[] = [];
  bytes = 0;
  readonly #folder: string;
  readonly #maxFileBytes: number;
  readonly #umask: number;
  readonly #modes: Map<BytePath, number>;
  readonly #isFolder = new Map<BytePath, Promise<boolean>>();
  readonly #begunAt = Date.now();

  /** It keeps `modes` up to date. */
  constructor(folder: string, maxFileBytes: number, umask: number, modes: Map<BytePath, number>) {
    this.#folder = folder;
    this.#maxFileBytes = maxFileBytes;
    this.#umask = umask;
    this.#modes = modes;
  }

  async run(paths: BytePath[], signal: AbortSignal): Promise<void> {
    for (let start = 0; start < paths.length; start += AT_ONCE) {
      signal.throwIfAborted();
      const some = paths.slice(start, start + AT_ONCE);
      await Promise.all(some.map((path) => this.#inspect(path).catch(() => this.leftOut.push(path))));
    }
  }

  async #inspect(path: BytePath): Promise<void> {
    this.#modes.delete(path);
    // Git stores no such name, in any case of letters.
    if (/(^|\/)\.git(\/|$)/i.test(path)) return void this.leftOut.push(path);
    // What is behind a link is not this folder's.
    for (const parent of parentsOf(path)) if (!(await this.#isRealFolder(parent))) return;
    const stats = await look(this.#folder, path);
    if (!stats || stats.isDirectory()) return;
    if (!stats.isSymbolicLink()) {
      if (!stats.isFile() || stats.size > this.#maxFileBytes) {
        if (stats.isFile()) this.large.push([path, `${stats.size} ${stats.mtimeMs}`]);
        this.leftOut.push(path);
        return;
      }
      await access(onDisk(this.#folder, path), constants.R_OK);
      this.#noteMode(path, stats);
    }
    if (stats.ctimeMs > this.#begunAt - CLOCK_GRAIN_MS) this.recent.push(path);
    this.storable.push(path);
    this.bytes += stats.size;
  }

  #isRealFolder(path: BytePath): Promise<boolean> {
    const answer =
      this.#isFolder.get(path) ??
      look(this.#folder, path).then((stats) => {
        this.#modes.delete(`${path}/`);
        if (stats?.isDirectory()) this.#noteMode(`${path}/`, stats);
        return stats?.isDirectory() ?? false;
      });
    this.#isFolder.set(path, answer);
    return answer;
  }

  #noteMode(path: BytePath, { mode }: Stats): void {
    const permissions = mode & 0o7777;
    if (permissions !== usualMode(this.#umask, (mode & 0o100) !== 0)) this.#modes.set(path, permissions);
  }
}
