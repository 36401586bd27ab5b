import { rmSync } from "node:fs";
import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { type Clock, type KeptArchive, pause, type RouteReply } from "@rejoin/protocol";
import { assertRoomForBackup, checkArchive, type Dump, measureDisk } from "@rejoin/store";
import { archivesFolder, listArchives, pathOfArchive, surplusOf } from "./kept-archives.ts";
import { makeArchive } from "./make-archive.ts";
import { TEMPORARY_SUFFIX, writeNewFile } from "./new-file.ts";

export const DAY_MS = 24 * 60 * 60_000;
/** Also the wait before the first look, so that an archive never competes with a start. */
export const LOOK_EVERY_MS = 5 * 60_000;
const RETRY_MS = 60 * 60_000;
const SHARE_OF_DISK = 0.1;

interface ArchiverOptions {
  dataDir: string;
  clock: Clock;
  onError(error: unknown): void;
}

/** Archives the embedded database unasked. A failure is reported, and stops nothing else. */
export class Archiver {
  readonly #options: ArchiverOptions;
  readonly #closed = new AbortController();
  #working: Promise<void> | undefined;
  #failure: string | null = null;

  constructor(options: ArchiverOptions) {
    this.#options = options;
  }

  get status(): NonNullable<RouteReply<"listArchives">["automatic"]> {
    const { dataDir } = this.#options;
    return { folder: archivesFolder(dataDir), archives: listArchives(dataDir), failure: this.#failure };
  }

  startDaily(dump: Dump): void {
    this.#working = this.#keepUp(dump).catch(this.#options.onError);
  }

  async archive(kind: KeptArchive["kind"], dump: Dump): Promise<void> {
    try {
      this.#prune(await this.#write(kind, dump));
      this.#failure = null;
    } catch (cause) {
      if (this.#closed.signal.aborted) return;
      this.#failure = `The database could not be archived. ${(cause as Error).message}`;
      this.#options.onError(new Error(this.#failure, { cause }));
    }
  }

  /** An archive that is being made is given up. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.#working;
  }

  /** By the archives' own dates, so that neither a restart nor a night's sleep puts one off. */
  async #keepUp(dump: Dump): Promise<void> {
    const { dataDir, clock } = this.#options;
    const { signal } = this.#closed;
    const isRecent = ({ createdAt }: KeptArchive): boolean => Math.abs(clock.now() - Date.parse(createdAt)) < DAY_MS;
    for (;;) {
      await pause(clock, this.#failure ? RETRY_MS : LOOK_EVERY_MS, signal);
      if (signal.aborted) return;
      if (!listArchives(dataDir).some(isRecent)) await this.archive("daily", dump);
    }
  }

  async #write(kind: KeptArchive["kind"], dump: Dump): Promise<string> {
    const { dataDir, clock } = this.#options;
    const folder = archivesFolder(dataDir);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    for (const name of await readdir(folder)) if (name.endsWith(TEMPORARY_SUFFIX)) await rm(join(folder, name));

    // It counts as incomplete until it has been read back, and found not to be.
    const archive = { kind, createdAt: new Date(clock.now()).toISOString(), isWhole: false };
    const unproven = pathOfArchive(dataDir, archive);
    const { lost } = await writeNewFile(unproven, async (temporary, temporaryPath) => {
      await makeArchive(dump, (bytes) => {
        this.#closed.signal.throwIfAborted();
        assertRoomForBackup(dataDir, bytes.length);
        return temporary.writeFile(bytes);
      });
      return checkArchive(temporaryPath);
    });
    const file = pathOfArchive(dataDir, { ...archive, isWhole: lost.length === 0 });
    await rename(unproven, file);
    if (lost.length > 0) this.#options.onError(new Error(`The database is damaged. ${file} lacks ${lost.join(", ")}.`));
    return file;
  }

  #prune(newest: string): void {
    const { dataDir } = this.#options;
    // First whatever the others' dates say, since the clock may have been set back.
    const archives = listArchives(dataDir).sort((a, b) => Number(b.file === newest) - Number(a.file === newest));
    for (const { file } of surplusOf(archives, measureDisk(dataDir).total * SHARE_OF_DISK)) rmSync(file);
  }
}
