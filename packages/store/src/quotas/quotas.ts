import { type Clock, DEFAULT_QUOTA_BYTES, type Quota } from "@rejoin/protocol";
import type { Database } from "../database/database.ts";
import type { Settings } from "../settings.ts";
import { measureUser } from "./measure.ts";
import { type Claim, UserQuota } from "./user-quota.ts";

export interface QuotasOptions {
  /** Every other user has a quota. Without this, nobody has. */
  ownerId?: string;
  clock: Clock;
  onError(error: unknown): void;
}

const keyOf = (userId: string): string => `quota:${userId}`;
const claimFreely: Claim = () => {};

/** Bounds what each guest stores. The server's own writes, such as an agent's answer, count but are never refused. */
export class Quotas {
  readonly #database: Database;
  readonly #settings: Settings;
  readonly #options: QuotasOptions;
  readonly #byUser = new Map<string, UserQuota>();

  constructor(database: Database, settings: Settings, options: QuotasOptions) {
    this.#database = database;
    this.#settings = settings;
    this.#options = options;
  }

  appliesTo(userId: string | null): userId is string {
    const { ownerId } = this.#options;
    return userId !== null && ownerId !== undefined && userId !== ownerId;
  }

  async read(userId: string): Promise<Quota> {
    const usedBytes = await this.#database.run((db) => measureUser(db, userId));
    if (!this.appliesTo(userId)) return { usedBytes, limitBytes: null };
    const stored = (await this.#settings.get(keyOf(userId))) as Pick<Quota, "limitBytes"> | undefined;
    return { usedBytes, limitBytes: stored ? stored.limitBytes : DEFAULT_QUOTA_BYTES };
  }

  async setLimit(userId: string, limitBytes: number | null): Promise<void> {
    await this.#settings.set(keyOf(userId), { limitBytes });
    await this.#byUser.get(userId)?.refresh();
  }

  /**
   * Runs work that stores something for a user, and that calls `claim` before it does. `expectedBytes` should be no less
   * than that claim. One user's work begins in the order in which it is given.
   */
  spend<Result>(
    userId: string | null,
    expectedBytes: number,
    work: (claim: Claim) => Promise<Result>,
  ): Promise<Result> {
    if (!this.appliesTo(userId)) return work(claimFreely);
    const { clock, onError } = this.#options;
    if (!this.#byUser.has(userId)) this.#byUser.set(userId, new UserQuota(() => this.read(userId), clock, onError));
    return (this.#byUser.get(userId) as UserQuota).spend(expectedBytes, work);
  }

  /** A conversation has been deleted, which may have made room for any of its members. */
  noteDeletion(): void {
    for (const quota of this.#byUser.values()) quota.doubt();
  }
}
