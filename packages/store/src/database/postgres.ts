import pLimit from "p-limit";
import pg from "pg";
import { type Driver, HINT_CHANNEL, type Query, type Statement, type Use } from "./driver.ts";
import { sharesBackends } from "./pooler.ts";
import { withLibpqSslMode } from "./ssl-mode.ts";

const CONNECT_TIMEOUT_MS = 5000;
const QUERY_TIMEOUT_MS = 60_000;
const KEEP_ALIVE_MS = 10_000;
/** A process that freezes inside a transaction must not keep its conversations locked. */
const IDLE_IN_TRANSACTION_TIMEOUT_MS = 10_000;

export function connectPostgres(url: string, onError: (error: unknown) => void): Driver {
  const config = {
    connectionString: withLibpqSslMode(url),
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    fallback_application_name: "rejoin",
  };
  // An unheard `error` event would end the process. A pool repeats those of idle clients, so they are logged once.
  const openPool = (more: pg.PoolConfig): pg.Pool =>
    new pg.Pool({ ...config, ...more }).on("connect", (client) => client.on("error", onError)).on("error", () => {});
  const general = openPool({});
  // Apart, so that a crowd of readers cannot keep a commit waiting.
  const forCommits = openPool({ max: 1, idleTimeoutMillis: 0 });
  const forLargeCommits = openPool({ max: 1, idleTimeoutMillis: 0 });
  const poolFor = (use?: Use): pg.Pool =>
    use === "commits" ? forCommits : use === "large-commits" ? forLargeCommits : general;
  let isPooledByTransaction = false;

  return {
    exclusive: false,
    withConnection: async (work, use) => lend(await poolFor(use).connect(), work),
    async listen(onHint) {
      if (isPooledByTransaction) return () => {};
      const client = new pg.Client(config)
        .on("error", onError)
        .on("notification", ({ payload = "" }) => onHint(payload));
      // Not `end`, which waits for a reply that a dead connection never gives.
      const close = (): void =>
        void client
          .off("error", onError)
          .on("error", () => {})
          .connection.stream.destroy();
      try {
        await client.connect();
        isPooledByTransaction = await sharesBackends(client, general);
        await (isPooledByTransaction ? client.end() : client.query(`listen ${HINT_CHANNEL}`));
        return close;
      } catch (error) {
        close();
        throw error;
      }
    },
    close: async () => void (await Promise.all([general.end(), forCommits.end(), forLargeCommits.end()])),
  };
}

async function lend<Result>(
  client: pg.PoolClient,
  work: (query: Query, connection: object) => Promise<Result>,
): Promise<Result> {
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
      // Unless the server itself answered and means to go on, the connection's state is unknown.
      if (isBegin || !(error instanceof pg.DatabaseError) || error.code?.startsWith("57P")) broken = error as Error;
      throw error;
    }
  };
  const inOrder = pLimit(1);
  try {
    return await work((statement) => inOrder(run, statement), client);
  } finally {
    await inOrder(() => client.release(broken));
  }
}
