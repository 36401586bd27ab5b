import { TestPostgres } from "../postgres.ts";
import { migratePostgresTemplate } from "../templates.ts";

/** Starts the cluster that all the tests share. */
export async function setup(): Promise<() => Promise<void>> {
  // A test that crashes a database starts a cluster of its own, which syncs.
  const postgres = await TestPostgres.start("fsync=off");
  await migratePostgresTemplate(postgres.url);
  process.env.REJOIN_TEST_CLUSTER_URL = postgres.url;
  return () => postgres.destroy();
}
