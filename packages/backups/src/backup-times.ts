import { BackupTimes, type Cancel, type Clock } from "@rejoin/protocol";
import type { Settings } from "@rejoin/store";
import pLimit from "p-limit";

const SETTING = "backupTimes";
/** How much of each a crash can forget. An idle importer checks each minute, which should not keep a disk awake. */
export const STORE_SAVE_WITHIN_MS = 2000;
export const STORE_CHECK_WITHIN_MS = 15 * 60_000;
const MAX_HOSTS = 20;
const NEVER: BackupTimes = { savedAt: null, checks: [] };

interface RecorderOptions {
  settings: Settings;
  clock: Clock;
  onStored(): void;
  onError(error: unknown): void;
}

/** When backups last ran. The times are exact in memory, and are stored a little later, and at a quit. */
export class BackupTimesRecorder {
  readonly #options: RecorderOptions;
  #own = NEVER;
  #due: { at: number; cancel: Cancel } | null = null;
  readonly #oneAtATime = pLimit(1);

  constructor(options: RecorderOptions) {
    this.#options = options;
  }

  noteSave(): void {
    this.#note({ ...NEVER, savedAt: this.#now() }, STORE_SAVE_WITHIN_MS);
  }

  noteCheck(host: string): void {
    const isFirst = !this.#own.checks.some((check) => check.host === host);
    this.#note(
      { ...NEVER, checks: [{ host, at: this.#now() }] },
      isFirst ? STORE_SAVE_WITHIN_MS : STORE_CHECK_WITHIN_MS,
    );
  }

  /** With those of earlier runs, and of other servers on the database. */
  async read(): Promise<BackupTimes> {
    const stored = BackupTimes.safeParse(await this.#options.settings.get(SETTING)).data;
    return latestOf(this.#own, stored ?? NEVER);
  }

  async close(): Promise<void> {
    if (this.#due) this.#store();
    await this.#oneAtATime(() => {});
  }

  #note(times: BackupTimes, storeWithinMs: number): void {
    const { clock } = this.#options;
    this.#own = latestOf(times, this.#own);
    const at = clock.now() + storeWithinMs;
    if (this.#due && this.#due.at <= at) return;
    this.#due?.cancel();
    this.#due = { at, cancel: clock.after(storeWithinMs, () => this.#store()) };
  }

  /** Two servers can write over each other, but each brings all of its own times again with its next write. */
  #store(): void {
    const { settings, onStored, onError } = this.#options;
    this.#due?.cancel();
    this.#due = null;
    this.#oneAtATime(async () => {
      await settings.set(SETTING, await this.read());
      onStored();
    }).catch(onError);
  }

  #now(): string {
    return new Date(this.#options.clock.now()).toISOString();
  }
}

function latestOf(one: BackupTimes, other: BackupTimes): BackupTimes {
  const checks = [...one.checks, ...other.checks].sort((a, b) => b.at.localeCompare(a.at));
  return {
    savedAt: (one.savedAt ?? "") > (other.savedAt ?? "") ? one.savedAt : other.savedAt,
    checks: checks.filter((check) => check === checks.find(({ host }) => host === check.host)).slice(0, MAX_HOSTS),
  };
}
