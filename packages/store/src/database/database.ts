import { setImmediate } from "node:timers/promises";
import { Listeners, RejoinError } from "@rejoin/protocol";
import { drizzle, type PgRemoteDatabase } from "drizzle-orm/pg-proxy";
import { beginEpoch } from "../epochs.ts";
import type { CommitUse, Driver, Query, Use } from "./driver.ts";
import { explainFailure } from "./failures.ts";

export type Db = PgRemoteDatabase;
type Work<Result> = (db: Db) => Promise<Result>;

/** Runs drizzle queries on either driver. Whatever goes wrong below becomes a `RejoinError`. */
export class Database {
  readonly #driver: Driver;
  readonly #onError: ((error: unknown) => void) | undefined;
  /** Reused, so that what is `prepared` for each is built only once. */
  readonly #idle: Handle[] = [];
  /** The connections that have begun an epoch. */
  readonly #committing = new WeakSet<object>();
  #inHand = 0;
  readonly #finished = new Listeners();

  /** `onError` hears of each failure that no retry can mend, since many callers take those for ordinary refusals. */
  constructor(driver: Driver, onError?: (error: unknown) => void) {
    this.#driver = driver;
    this.#onError = onError;
  }

  /** For statements that each stand alone. */
  run<Result>(work: Work<Result>, use?: "vital"): Promise<Result> {
    return this.#withConnection((_, db) => work(db), use);
  }

  /** For reads that must all see one moment. */
  snapshot<Result>(work: Work<Result>): Promise<Result> {
    return this.#transaction("begin isolation level repeatable read read only", work);
  }

  transaction<Result>(work: Work<Result>): Promise<Result> {
    return this.#transaction("begin isolation level read committed", work);
  }

  /** For a change to conversations. Whatever lies behind a new connection may have been restored, so it begins an epoch. */
  commitTransaction<Result>(work: Work<Result>, use: CommitUse = "commits"): Promise<Result> {
    return this.#transaction("begin isolation level read committed", work, use);
  }

  /** The same, for one that takes a single statement. */
  commitStatement<Result>(work: Work<Result>, use: CommitUse = "commits"): Promise<Result> {
    return this.#withConnection((_, db) => work(db), use);
  }

  /** Waits for the work in hand and for the steps that follow on from it, which a closed driver would fail or leave hanging. */
  async close(): Promise<void> {
    while (this.#inHand > 0) {
      await this.#finished.next();
      await setImmediate();
    }
    await this.#driver.close();
  }

  #transaction<Result>(begin: string, work: Work<Result>, use?: CommitUse): Promise<Result> {
    return this.#withConnection(async (query, db) => {
      // Not waited for by itself: statements run in the order sent, and once it has failed none of them runs.
      const begun = query({ sql: begin });
      try {
        const [, result] = await Promise.all([begun, work(db)]);
        await query({ sql: "commit" });
        return result;
      } catch (error) {
        // A connection that cannot roll back is dead, which ends the transaction just the same.
        await query({ sql: "rollback" }).catch(() => {});
        throw error;
      }
    }, use);
  }

  async #withConnection<Result>(work: (query: Query, db: Db) => Promise<Result>, use?: Use): Promise<Result> {
    this.#inHand++;
    try {
      return await this.#driver.withConnection(async (query, connection) => {
        const handle = this.#idle.pop() ?? new Handle();
        handle.query = query;
        try {
          if (use && use !== "vital" && !this.#committing.has(connection)) {
            await handle.db.execute(beginEpoch);
            this.#committing.add(connection);
          }
          const result = await work(query, handle.db);
          this.#idle.push(handle);
          return result;
        } finally {
          // Work that has failed may still have statements to send, which must not land in someone else's transaction.
          handle.query = null;
        }
      }, use);
    } catch (error) {
      if (error instanceof RejoinError) throw error;
      const failure = explainFailure(error);
      if (!failure.retryable) this.#onError?.(failure);
      throw failure;
    } finally {
      this.#inHand--;
      this.#finished.emit();
    }
  }
}

class Handle {
  query: Query | null = null;
  readonly db: Db = drizzle(async (sql, params, method) => {
    if (!this.query) throw new Error("The connection has been given back.");
    return { rows: await this.query({ sql, params, rowMode: method === "all" ? "array" : "object" }) };
  });
}

/** For a query on a hot path, whose values are placeholders. Building one takes drizzle longer than running it. */
export function prepared<Prepared>(build: (db: Db) => { prepare(name: string): Prepared }): (db: Db) => Prepared {
  const built = new WeakMap<Db, Prepared>();
  return (db) => {
    if (!built.has(db)) built.set(db, build(db).prepare(""));
    return built.get(db) as Prepared;
  };
}
