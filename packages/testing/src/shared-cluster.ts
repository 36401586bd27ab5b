// Databases in the cluster that all of Vitest's tests share.
import { randomUUID } from "node:crypto";
import { runSql } from "./postgres.ts";

const created: string[] = [];

function clusterUrl(): string {
  const url = process.env.REJOIN_TEST_CLUSTER_URL;
  if (!url) throw new Error("There is no shared cluster. Run the tests through Vitest.");
  return url;
}

/** Gives the URL of a new database, which has Rejoin's tables and no data. */
export async function createDatabase(options = ""): Promise<string> {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await runSql(clusterUrl(), `create database ${name} ${options}`);
  created.push(name);
  return new URL(name, clusterUrl()).href;
}

/** The same, with no tables. */
export function createBlankDatabase(options = ""): Promise<string> {
  return createDatabase(`template template0 ${options}`);
}

/** It fails if a test has left one of them open. */
export async function dropCreatedDatabases(): Promise<void> {
  for (const name of created.splice(0)) await runSql(clusterUrl(), `drop database ${name}`);
}
