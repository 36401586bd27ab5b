import pLimit from "p-limit";
import pg from "pg";
import type { Driver, Statement } from "./driver.ts";

const CONNECT_TIMEOUT_MS = 5000;
const QUERY_TIMEOUT_MS = 60_000;
/** A process that freezes inside a transaction must not keep its conversations locked. */
const IDLE_IN_TRANSACTION_TIMEOUT_MS = 10_000;

export function connectPostgres(url: string, onError: (error: unknown) => void): Driver {
  const pool = new pg.Pool({
    connectionString: url,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
  });
  // An unheard `error` event would end the process. The pool repeats those of idle clients, so they are logged once.
  pool.on("connect", (client) => client.on("error", onError));
  pool.on("error", () => {});

  return {
    exclusive: false,
    async withConnection(work) {
      const client = await pool.connect();
      let broken: Error | undefined;
      const run = async ({ sql, params, rowMode }: Statement): Promise<unknown[]> => {
        if (broken) throw broken;
        const isBegin = sql.startsWith("begin");
        // Set per transaction, since a pooler accepts it neither at start-up nor for a session.
        const text = isBegin
          ? `${sql}; set local idle_in_transaction_session_timeout = ${IDLE_IN_TRANSACTION_TIMEOUT_MS}`
          : sql;
        try {
          return (await client.query({ text, values: params, ...(rowMode === "array" && { rowMode }) })).rows;
        } catch (error) {
          // Unless the server itself answered, the connection's state is unknown.
          if (isBegin || !(error instanceof pg.DatabaseError)) broken = error as Error;
          throw error;
        }
      };
      const inOrder = pLimit(1);
      try {
        return await work((statement) => inOrder(run, statement));
      } finally {
        await inOrder(() => client.release(broken));
      }
    },
    close: () => pool.end(),
  };
}
