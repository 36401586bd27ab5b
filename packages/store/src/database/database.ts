import { RejoinError } from "@rejoin/protocol";
import { DrizzleQueryError } from "drizzle-orm/errors";
import { drizzle, type PgRemoteDatabase } from "drizzle-orm/pg-proxy";
import type { Driver, Query } from "./driver.ts";

export type Db = PgRemoteDatabase;
type Work<Result> = (db: Db) => Promise<Result>;

/** Runs drizzle queries on either driver. Whatever goes wrong below becomes a retryable `upstream_failure`. */
export class Database {
  readonly #driver: Driver;

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  /** For statements that each stand alone. */
  run<Result>(work: Work<Result>): Promise<Result> {
    return this.#withConnection((query) => work(toDb(query)));
  }

  /** For reads that must all see one moment. */
  snapshot<Result>(work: Work<Result>): Promise<Result> {
    return this.#transaction("begin isolation level repeatable read read only", work);
  }

  transaction<Result>(work: Work<Result>): Promise<Result> {
    return this.#transaction("begin isolation level read committed", work);
  }

  #transaction<Result>(begin: string, work: Work<Result>): Promise<Result> {
    return this.#withConnection(async (query) => {
      await query({ sql: begin });
      try {
        const result = await work(toDb(query));
        await query({ sql: "commit" });
        return result;
      } catch (error) {
        // A connection that cannot roll back is dead, which ends the transaction just the same.
        await query({ sql: "rollback" }).catch(() => {});
        throw error;
      }
    });
  }

  async #withConnection<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    try {
      return await this.#driver.withConnection(work);
    } catch (error) {
      if (error instanceof RejoinError) throw error;
      // Drizzle's wrapper quotes the parameters, which are people's text and must stay out of the logs.
      const cause = error instanceof DrizzleQueryError ? error.cause : error;
      throw new RejoinError("upstream_failure", "The database is unavailable. Try again.", { cause });
    }
  }
}

function toDb(query: Query): Db {
  return drizzle(async (sql, params, method) => ({
    rows: await query({ sql, params, rowMode: method === "all" ? "array" : "object" }),
  }));
}

/** The database refused a value, a constraint, a size or a trigger (by SQLSTATE class), and is otherwise well. */
export function refusedTheData(error: unknown): boolean {
  const cause = error instanceof RejoinError ? (error.cause as { code?: string } | undefined) : undefined;
  return /^(22|23|54|P0)/.test(cause?.code ?? "");
}
