import { type FSWatcher, type Stats, statSync, watch } from "node:fs";
import { basename, join } from "node:path";
import { isMissing } from "../disk/source-file.ts";

/**
 * Watches each folder that it is told of, and no file. Recursive watchers take a handle for every file on Linux, which
 * thousands of transcripts would run out of.
 */
export class FolderWatcher {
  readonly #watchers = new Map<string, { watcher: FSWatcher; identity: string }>();
  readonly #root: string;
  readonly #onChange: (path: string) => void;
  readonly #onError: (error: unknown) => void;
  /** As it was last checked. Null if it was not there, or has been removed since. */
  #rootIdentity: string | null;
  #closed = false;
  #hasWarned = false;

  constructor(root: string, onChange: (path: string) => void, onError: (error: unknown) => void) {
    this.#root = root;
    this.#rootIdentity = identityAt(root);
    this.#onChange = onChange;
    this.#onError = onError;
  }

  add(folder: string, stats: Stats): void {
    const identity = identityOf(stats);
    if (this.#closed || this.#watchers.get(folder)?.identity === identity) return;
    this.#remove(folder);
    const lookAgain = (): void => {
      this.#remove(folder);
      if (folder === this.#root) this.#rootIdentity = null;
      this.#onChange(folder);
    };
    try {
      // An event with the folder's own name is how its removal is told.
      const watcher = watch(folder, (_, name) =>
        !name || name === basename(folder) ? lookAgain() : this.#onChange(join(folder, name)),
      );
      this.#watchers.set(folder, { watcher: watcher.on("error", () => this.#remove(folder)), identity });
    } catch (cause) {
      if (isMissing(cause) || this.#hasWarned) return;
      this.#hasWarned = true;
      this.#onError(new Error(`A folder cannot be watched, so its changes come late. ${(cause as Error).message}`));
    }
  }

  /** The root's parent is not watched, so no event tells that the root has come, or that another is in its place. */
  checkRoot(): void {
    const identity = identityAt(this.#root);
    if (identity !== this.#rootIdentity) this.#onChange(this.#root);
    this.#rootIdentity = identity;
  }

  close(): void {
    this.#closed = true;
    for (const folder of this.#watchers.keys()) this.#remove(folder);
  }

  #remove(folder: string): void {
    this.#watchers.get(folder)?.watcher.close();
    this.#watchers.delete(folder);
  }
}

function identityOf({ ino, birthtimeMs }: Stats): string {
  return `${ino} ${birthtimeMs}`;
}

function identityAt(folder: string): string | null {
  try {
    const stats = statSync(folder, { throwIfNoEntry: false });
    return stats ? identityOf(stats) : null;
  } catch {
    // The listing says why it cannot be reached.
    return null;
  }
}
