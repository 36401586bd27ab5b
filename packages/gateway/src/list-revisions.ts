import { randomUUID } from "node:crypto";
import type { Cancel, Clock, WatchedList } from "@rejoin/protocol";

/** A busy turn changes the list many times a second, and each notice costs a read. */
const COALESCE_MS = 200;

const EVERYONE = "*";

/** For each user and list, a value that changes whenever that list may have. */
export class ListRevisions {
  /** Is announced with them. */
  cannotSave: string | undefined;
  readonly #processId = randomUUID().slice(0, 8);
  readonly #counts = new Map<string, number>();
  readonly #changedUsers = new Set<string>();
  readonly #clock: Clock;
  readonly #announce: (concerns: (userId: string) => boolean) => void;
  #cancelAnnouncement: Cancel | null = null;

  constructor(clock: Clock, announce: (concerns: (userId: string) => boolean) => void) {
    this.#clock = clock;
    this.#announce = announce;
  }

  of(list: WatchedList, userId: string): string {
    return `${this.#processId}.${this.#count(list, userId) + this.#count(list, EVERYONE)}`;
  }

  bump(list: WatchedList, userId = EVERYONE): void {
    this.#counts.set(`${list} ${userId}`, this.#count(list, userId) + 1);
    this.#changedUsers.add(userId);
    this.#cancelAnnouncement ??= this.#clock.after(COALESCE_MS, () => {
      this.#cancelAnnouncement = null;
      this.#announce((user) => this.#changedUsers.has(user) || this.#changedUsers.has(EVERYONE));
      this.#changedUsers.clear();
    });
  }

  close(): void {
    this.#cancelAnnouncement?.();
  }

  #count(list: WatchedList, userId: string): number {
    return this.#counts.get(`${list} ${userId}`) ?? 0;
  }
}
