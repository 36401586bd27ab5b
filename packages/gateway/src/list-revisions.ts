import { randomUUID } from "node:crypto";
import type { Cancel, Clock } from "@rejoin/protocol";

/** A busy turn changes the list many times a second, and each notice costs its reader a request. */
const COALESCE_MS = 200;

/** A value for each user that changes whenever their conversation list may have. */
export class ListRevisions {
  readonly #processId = randomUUID();
  readonly #counts = new Map<string, number>();
  readonly #changedUsers = new Set<string>();
  readonly #clock: Clock;
  readonly #announce: (userIds: Set<string>) => void;
  #cancelAnnouncement: Cancel | null = null;

  constructor(clock: Clock, announce: (userIds: Set<string>) => void) {
    this.#clock = clock;
    this.#announce = announce;
  }

  of(userId: string): string {
    return `${this.#processId}.${this.#counts.get(userId) ?? 0}`;
  }

  bump(userId: string): void {
    this.#counts.set(userId, (this.#counts.get(userId) ?? 0) + 1);
    this.#changedUsers.add(userId);
    this.#cancelAnnouncement ??= this.#clock.after(COALESCE_MS, () => {
      this.#cancelAnnouncement = null;
      this.#announce(this.#changedUsers);
      this.#changedUsers.clear();
    });
  }

  close(): void {
    this.#cancelAnnouncement?.();
  }
}
