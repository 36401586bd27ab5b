import { lstatSync, mkdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { type Clock, repeat } from "@rejoin/protocol";
import pLimit from "p-limit";
import { clusterIn, sizeOfCluster } from "./cluster-folder.ts";
import { copyCluster } from "./copy-cluster.ts";
import { assertRoomForBackup, isDiskFull } from "./disk-room.ts";
import type { Driver } from "./driver.ts";
import { EmbeddedThread } from "./embedded-thread.ts";
import { lockFolder } from "./folder-lock.ts";
import { findDamagedRelations } from "./page-check.ts";

/** PGlite has no checkpointer and no autovacuum, so its log and its dead rows grow until it is told. */
export const MAINTENANCE_INTERVAL_MS = 60_000;
/** An engine that could not start is not tried again sooner, since each try takes a second of processor time. */
const RESTART_PAUSE_MS = 5000;

/** By autovacuum's own rules. Vacuuming all would read, and log again, every page that an import has just written. */
const TABLES_TO_VACUUM = `
  select oid::regclass::text as name from pg_class
  where relkind in ('r', 't') and (
    pg_stat_get_dead_tuples(oid) > 50 + greatest(reltuples, pg_stat_get_live_tuples(oid)) / 5 or age(relfrozenxid) > 200000000
  )`;

export function openEmbedded(dataFolder: string, clock: Clock, onError: (error: unknown) => void): Driver {
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  const unlock = lockFolder(dataFolder);
  // V8 optimises a function once it has run this much. At its default it spends seconds on code that is hardly used.
  setFlagsFromString("--wasm-tiering-budget=30000000");
  const folder = clusterIn(dataFolder);
  const oneAtATime = pLimit(1);
  const copyFolder = join(dataFolder, "copy-for-backup");
  // A crash may have left one.
  rmSync(copyFolder, { recursive: true, force: true });
  const oneCopyAtATime = pLimit(1);
  /** A checkpoint would spoil a copy that is being made. */
  const checkpointOrCopy = pLimit(1);
  // Only here is a database ever made, and only where there is nothing, not even a link that leads nowhere.
  let thread = new EmbeddedThread({ folder, isNew: !lstatSync(folder, { throwIfNoEntry: false }) });
  let startedAt = clock.now();
  let closed = false;
  let isGuarded = false;
  let usedSinceMaintenance = false;

  const connect = (): EmbeddedThread => {
    if (thread.ended && !closed && (thread.hasStarted || Math.abs(clock.now() - startedAt) >= RESTART_PAUSE_MS)) {
      thread = new EmbeddedThread({ folder, isNew: false });
      startedAt = clock.now();
    }
    return thread;
  };

  const withConnection: Driver["withConnection"] = (work, use) =>
    oneAtATime(async () => {
      const connection = connect();
      const refusesWrites = isGuarded && use !== "vital" && isDiskFull(dataFolder);
      if (refusesWrites !== connection.refusesWrites) await connection.refuseWrites(refusesWrites);
      return work((statement) => {
        usedSinceMaintenance ||= /^\s*(with|insert|update|delete|begin(?!.*read only))/.test(statement.sql);
        return connection.ask(statement);
      }, connection);
    });

  const stopMaintenance = repeat(clock, MAINTENANCE_INTERVAL_MS, async () => {
    if (!usedSinceMaintenance) return;
    usedSinceMaintenance = false;
    // Each in a turn of its own, so that writes get in between them.
    const ask = (sql: string): Promise<unknown[]> => oneAtATime(() => connect().ask({ sql }));
    try {
      await ask("select pg_stat_force_next_flush()");
      for (const { name } of (await ask(TABLES_TO_VACUUM)) as { name: string }[]) {
        // A vacuum writes log. A checkpoint only frees it.
        if (!isDiskFull(dataFolder)) await ask(`vacuum ${name}`);
      }
      await checkpointOrCopy(() => ask("checkpoint"));
    } catch (error) {
      if (!closed) onError(error);
    }
  });

  return {
    exclusive: true,
    withConnection,
    withCopy: (work) =>
      oneCopyAtATime(async () => {
        try {
          // For the copy, and for an archive, which is smaller.
          assertRoomForBackup(dataFolder, 2 * sizeOfCluster(folder));
          await checkpointOrCopy(() => copyCluster(folder, clusterIn(copyFolder)));
          const copy = openEmbedded(copyFolder, clock, onError);
          return await work(copy).finally(() => copy.close());
        } finally {
          await rm(copyFolder, { recursive: true, force: true });
        }
      }),
    checkFiles: () =>
      findDamagedRelations(folder, withConnection, (read) =>
        checkpointOrCopy(() => withConnection((query) => query({ sql: "checkpoint" }).then(read))),
      ),
    guardDisk() {
      isGuarded = true;
    },
    close: () =>
      oneAtATime(async () => {
        closed = true;
        stopMaintenance();
        await thread.close().finally(unlock);
      }),
  };
}
