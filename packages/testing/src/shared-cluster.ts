import { TestPostgres } from "./postgres.ts";

/** Vitest's global set-up. */
export async function setup(): Promise<() => Promise<void>> {
  const postgres = await TestPostgres.start();
  process.env.REJOIN_TEST_CLUSTER_URL = postgres.url;
  return () => postgres.destroy();
}
