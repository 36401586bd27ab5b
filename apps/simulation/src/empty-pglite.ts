import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { fromRoot } from "./edit.ts";

/** Installing dependencies removes it, so it is never another PGlite's. */
const CACHE = fromRoot("node_modules/.cache/rejoin-simulation/empty-cluster.tar");

/** In memory. Making a cluster takes several times as long as loading one, so the first is kept. */
export async function openEmptyPglite(): Promise<PGlite> {
  const cached = await readFile(CACHE).catch(() => null);
  if (cached) return PGlite.create({ loadDataDir: new Blob([cached]) });

  const pglite = await PGlite.create();
  const partial = `${CACHE}.${process.pid}`;
  await mkdir(dirname(CACHE), { recursive: true });
  await writeFile(partial, Buffer.from(await (await pglite.dumpDataDir("none")).arrayBuffer()));
  await rename(partial, CACHE);
  return pglite;
}
