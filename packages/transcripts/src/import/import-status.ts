import { type Cancel, type Clock, type ImportFailure, type ImportProgress, repeat } from "@rejoin/protocol";
import type { BackupApi } from "../backup-api.ts";
import type { FileState } from "../disk/source-file.ts";
import { isWithin } from "../disk/walk.ts";

const REPORT_INTERVAL_MS = 500;
const MAX_REPORTED_FAILURES = 20;
/** An error can hold all that another program printed, and a report must fit in a request. */
const MAX_REPORTED_ERROR_LENGTH = 2000;

interface StatusOptions {
  backupApi: BackupApi;
  host: string;
  clock: Clock;
  onProgress?(progress: ImportProgress | null): void;
}

/** An importer's progress and standing failures, for the terminal and the page. A quick import says nothing. */
export class ImportStatus {
  readonly #options: StatusOptions;
  readonly #failures = new Map<string, string>();
  #active: { progress: ImportProgress; imports: number; announced: boolean; stop: Cancel } | null = null;
  #hasSent = false;

  constructor(options: StatusOptions) {
    this.#options = options;
  }

  /** Imports that overlap add up to one figure. */
  async during(files: { stats: FileState }[], work: () => Promise<void>): Promise<void> {
    if (files.length === 0) return;
    this.#active ??= {
      progress: { filesDone: 0, filesTotal: 0, bytesDone: 0, bytesTotal: 0 },
      imports: 0,
      announced: false,
      stop: repeat(this.#options.clock, REPORT_INTERVAL_MS, () => this.#announce()),
    };
    const active = this.#active;
    active.imports++;
    active.progress.filesTotal += files.length;
    active.progress.bytesTotal += files.reduce((sum, { stats }) => sum + stats.size, 0);
    try {
      await work();
    } finally {
      if (--active.imports === 0) {
        active.stop();
        this.#active = null;
        if (active.announced) await this.#announce();
      }
    }
  }

  /** Counts one file's bytes as they are sent, and those that needed no sending at the end. */
  meter(size: number): { add(bytes: number): void; finish(): void } {
    const progress = this.#active?.progress as ImportProgress;
    let left = size;
    const add = (bytes: number): void => {
      progress.bytesDone += Math.min(bytes, left);
      left -= Math.min(bytes, left);
    };
    const finish = (): void => {
      add(left);
      progress.filesDone++;
    };
    return { add, finish };
  }

  /** `failed` is all that is now wrong at or below `paths`. */
  async noteFailures(paths: string[], failed: ImportFailure[]): Promise<void> {
    const before = JSON.stringify([...this.#failures].sort());
    for (const file of this.#failures.keys())
      if (paths.some((path) => isWithin(file, path))) this.#failures.delete(file);
    for (const { file, error } of failed) this.#failures.set(file, error.slice(0, MAX_REPORTED_ERROR_LENGTH));
    if (!this.#hasSent || before !== JSON.stringify([...this.#failures].sort())) await this.send();
  }

  async send(news: { checked?: boolean; watching?: string[] } = {}): Promise<void> {
    const { backupApi, host } = this.#options;
    const failed = [...this.#failures].slice(0, MAX_REPORTED_FAILURES).map(([file, error]) => ({ file, error }));
    const progress = this.#active?.announced ? this.#active.progress : null;
    await backupApi.call("reportImport", { host, progress, failed, failedCount: this.#failures.size, ...news });
    this.#hasSent = true;
  }

  async #announce(): Promise<void> {
    if (this.#active) this.#active.announced = true;
    this.#options.onProgress?.(this.#active?.progress ?? null);
    // If the server is out of reach, the import itself will say so.
    await this.send().catch(() => {});
  }
}
