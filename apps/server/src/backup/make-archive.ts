import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { Store } from "@rejoin/store";
import { spool } from "./spool.ts";

const compress = promisify(gzip);
/** The default level takes several times as long, for which the snapshot stays open. */
const GZIP_OPTIONS = { level: 2, chunkSize: 256 * 1024 };

/** An archive's bytes. The database is read at the speed of the disk in `folder`, however slowly they are taken. */
export function makeArchive(store: Store, folder: string): AsyncGenerator<Buffer> {
  // Each batch is a gzip member of its own. Members in a row are one valid gzip file.
  return spool(folder, (write) => store.dump(async (lines) => write(await compress(lines, GZIP_OPTIONS))));
}
