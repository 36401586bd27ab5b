import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { Dump } from "@rejoin/store";

const compress = promisify(gzip);
/** The default level takes several times as long, for which the snapshot stays open. */
const GZIP_OPTIONS = { level: 2, chunkSize: 256 * 1024 };

/** Gives an archive's bytes to `write`, which must not wait for a network. */
export async function makeArchive(dump: Dump, write: (bytes: Buffer) => Promise<void>): Promise<void> {
  let writing: Promise<void> | undefined;
  try {
    await dump((lines) => {
      // Each batch is a gzip member of its own. Members in a row are one valid gzip file.
      writing = compress(lines, GZIP_OPTIONS).then(write);
      return writing;
    });
  } finally {
    // A failure to write is thrown as itself, since the store would put it down to the database.
    await writing;
  }
}
