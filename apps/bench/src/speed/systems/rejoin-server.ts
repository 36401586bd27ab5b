import assert from "node:assert/strict";
import { runSql, seedEmbeddedDatabase, TestPostgres, TestServer } from "@rejoin/testing";
import { cpuMsOfFamily } from "../cpu.ts";
import { MEMORY_PROBE_FLAGS, memoryAfterCollecting } from "../memory.ts";
import type { Settings, SystemName } from "../settings.ts";
import type { Server } from "./system.ts";

export type Database = "postgres" | "embedded";

export interface RejoinServer extends Server {
  process: TestServer;
  postgres: TestPostgres | undefined;
}

/** The built command on a new database, which for PostgreSQL is a cluster of its own. */
export async function launchRejoin(database: Database, { cpuProf }: Settings): Promise<RejoinServer> {
  const postgres = database === "postgres" ? await TestPostgres.start() : undefined;
  const server = new TestServer(postgres && { REJOIN_DATABASE_URL: postgres.url });
  const destroy = async (): Promise<void> => {
    // A profile is written only by a clean exit.
    await server.destroy(cpuProf ? "SIGTERM" : "SIGKILL");
    await postgres?.destroy();
  };
  server.nodeFlags.push(...MEMORY_PROBE_FLAGS, ...(cpuProf ? ["--cpu-prof", `--cpu-prof-dir=${cpuProf}`] : []));
  try {
    if (postgres) await assertDurable(postgres);
    else seedEmbeddedDatabase(server.dataDir);
    await server.start();
  } catch (error) {
    await destroy();
    throw error;
  }
  return {
    process: server,
    postgres,
    address: { url: server.url, token: server.token },
    create: async (id) => void (await server.create({ id })),
    cpuMs: () => ({ server: cpuMsOfFamily(server.pid), database: postgres ? cpuMsOfFamily(postgres.pid) : 0 }),
    memory: () => memoryAfterCollecting(server.pid, server.home),
    stop: async () => void (await server.stop("SIGTERM")),
    start: () => server.start(),
    destroy,
  };
}

/** For a workload that has no peer. */
export async function withEachRejoin(
  settings: Settings,
  work: (name: SystemName, server: RejoinServer) => Promise<void>,
): Promise<void> {
  for (const name of settings.systems.filter((system) => system.startsWith("rejoin"))) {
    const server = await launchRejoin(name === "rejoin" ? "postgres" : "embedded", settings);
    await work(name, server).finally(server.destroy);
  }
}

async function assertDurable({ url }: TestPostgres): Promise<void> {
  const sql = "select setting from pg_settings where name in ('fsync', 'synchronous_commit')";
  assert.deepEqual(await runSql(url, sql), [{ setting: "on" }, { setting: "on" }]);
}
