import fs from "node:fs";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { prepareCluster, syncPath } from "./cluster-folder.ts";

/** The part of Emscripten's file system that is patched. It is internal, so PGlite's version is pinned. */
interface NodeFileSystem {
  stream_ops: { fsync?(stream: { nfd?: number }): number };
  tryFSOperation(operation: () => void): void;
}

/** Opens PGlite so that a commit reaches the disk. Left to itself it never calls fsync, whatever its settings say. */
export async function openDurablePglite(folder: string): Promise<PGlite> {
  prepareCluster(folder);
  // When the engine cannot start, PGlite's own error does not say why.
  let lastWords: string | undefined;
  let lastLine: string | undefined;
  const pglite = await PGlite.create(folder, {
    startParams: [
      ...PGlite.defaultStartParams.filter((param) => param !== "-F"),
      ...["-c", "fsync=on", "-c", "wal_sync_method=fsync"],
    ],
    onStderr(line) {
      lastWords = /(?:FATAL|PANIC): +(.*)/.exec(line)?.[1] ?? lastWords;
      if (line.trim()) lastLine = line;
      return true;
    },
  }).catch((error) => {
    throw new Error(`PostgreSQL did not start in ${folder}: ${lastWords ?? lastLine ?? error.message}.`);
  });
  const files = (pglite.Module as unknown as { NODEFS: NodeFileSystem }).NODEFS;
  files.stream_ops.fsync = ({ nfd }) => {
    if (nfd !== undefined) files.tryFSOperation(() => fs.fsyncSync(nfd));
    return 0;
  };
  return pglite;
}

/** Builds the cluster aside, so that a first start which is cut short leaves no half-made database. */
export async function createCluster(folder: string): Promise<void> {
  const temporary = `${folder}.new`;
  fs.rmSync(temporary, { recursive: true, force: true });
  await (await PGlite.create(temporary)).close();
  for (const name of fs.readdirSync(temporary, { recursive: true, encoding: "utf8" })) syncPath(join(temporary, name));
  syncPath(temporary);
  fs.renameSync(temporary, folder);
  syncPath(dirname(folder));
}
