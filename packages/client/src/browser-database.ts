import { type IDBPTransaction, type OpenDBCallbacks, openDB, type StoreNames } from "idb";

export type Transaction<Schema, Mode extends IDBTransactionMode> = IDBPTransaction<Schema, StoreNames<Schema>[], Mode>;

export interface BrowserDatabase<Schema> extends Pick<OpenDBCallbacks<Schema>, "upgrade">, IDBTransactionOptions {
  name: string;
  version?: number;
}

/** Does the work in one transaction over all of a database's stores. */
export async function inTransaction<Schema, Mode extends IDBTransactionMode, Result>(
  { name, version, upgrade, durability }: BrowserDatabase<Schema>,
  mode: Mode,
  work: (transaction: Transaction<Schema, Mode>) => Promise<Result>,
): Promise<Result> {
  // Opened for each use, since browsers close a connection that is kept, as when a phone puts the page away.
  const db = await openDB<Schema>(name, version, { upgrade });
  const ended = new AbortController();
  try {
    const transaction = db.transaction(Array.from(db.objectStoreNames), mode, { durability });
    // WebKit keeps a page for the Back button with its transactions open, and every later page would wait for them.
    addEventListener("pagehide", ({ persisted }) => persisted && transaction.abort(), ended);
    const [result] = await Promise.all([work(transaction), transaction.done]);
    return result;
  } finally {
    ended.abort();
    db.close();
  }
}
