import type { Cancel, Clock } from "@rejoin/protocol";

/** A watching importer reports each minute. */
export const SILENT_WATCHER_MS = 150_000;

/** The folders that `rejoin import --watch` is following, on any machine. */
export class WatchedFolders {
  readonly #clock: Clock;
  readonly #onChange: () => void;
  readonly #expiries = new Map<string, Cancel>();

  constructor(clock: Clock, onChange: () => void) {
    this.#clock = clock;
    this.#onChange = onChange;
  }

  note(host: string, roots: string[]): void {
    for (const key of roots.map((root) => keyOf(host, root))) {
      const renewed = this.#expiries.get(key);
      renewed?.();
      const expire = (): void => {
        this.#expiries.delete(key);
        this.#onChange();
      };
      this.#expiries.set(key, this.#clock.after(SILENT_WATCHER_MS, expire));
      if (!renewed) this.#onChange();
    }
  }

  has({ host, root }: { host: string; root: string }): boolean {
    return this.#expiries.has(keyOf(host, root));
  }

  close(): void {
    for (const cancel of this.#expiries.values()) cancel();
  }
}

const keyOf = (host: string, root: string): string => JSON.stringify([host, root]);
