import { type FSWatcher, type Stats, watch } from "node:fs";
import { basename, join } from "node:path";
import { isMissing } from "../disk/source-file.ts";

/**
 * Watches each folder that it is told of, and no file. Recursive watchers take a handle for every file on Linux, which
 * thousands of transcripts would run out of.
 */
export class FolderWatcher {
  readonly #watchers = new Map<string, { watcher: FSWatcher; identity: string }>();
  readonly #onChange: (path: string) => void;
  readonly #onError: (error: unknown) => void;
  #closed = false;
  #hasWarned = false;

  constructor(onChange: (path: string) => void, onError: (error: unknown) => void) {
    this.#onChange = onChange;
    this.#onError = onError;
  }

  add(folder: string, { ino, birthtimeMs }: Stats): void {
    const identity = `${ino} ${birthtimeMs}`;
    if (this.#closed || this.#watchers.get(folder)?.identity === identity) return;
    this.#remove(folder);
    const lookAgain = (): void => {
      this.#remove(folder);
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

  close(): void {
    this.#closed = true;
    for (const folder of this.#watchers.keys()) this.#remove(folder);
  }

  #remove(folder: string): void {
    this.#watchers.get(folder)?.watcher.close();
    this.#watchers.delete(folder);
  }
}
