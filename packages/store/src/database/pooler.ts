import type pg from "pg";

/**
 * Whether a pooler lends this client a backend for one transaction at a time. A `LISTEN` would then stay on that backend,
 * and the pooler would log a warning at each notification.
 */
export async function sharesBackends(client: pg.Client, others: pg.Pool): Promise<boolean> {
  const first = await backendOf(client);
  // A pooler makes up the id that it greets a client with, in session mode too.
  if (first === (client as pg.Client & { processID: number }).processID) return false;
  // One that hands backends out in turn gives this client another. One that reuses the last gives it to another client.
  if ((await backendOf(client)) !== first) return true;
  return (await backendOf(others)) === first || (await backendOf(client)) !== first;
}

async function backendOf(client: pg.Client | pg.Pool): Promise<number> {
  return (await client.query("select pg_backend_pid() as pid")).rows[0].pid;
}
