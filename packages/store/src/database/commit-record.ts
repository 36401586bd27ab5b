// PostgreSQL keeps two bits for each transaction in pg_xact, with no checksum. It takes zeros for a transaction that a
// crash cut short, marks that one's rows as dead when it next reads them, and later clears them away. So a loss here
// must be found before the engine starts.
import fs from "node:fs";
import { join } from "node:path";

const FOLDER = "pg_xact";
const SEGMENT = /^[0-9A-F]{4}$/;
const TRANSACTIONS_PER_BYTE = 4;
const SEGMENT_BYTES = 32 * 8192;
/** A crash leaves one transaction with no outcome. This is 256 in a row, and an eighth of a disk's smallest sector. */
const HOLE = Buffer.alloc(64);

/** These two are of `ControlFileData`, whose layout changes with PostgreSQL's major. */
const CONTROL_VERSION = { at: 8, value: 1905 };
const NEXT_TRANSACTION_AT = 72;

/** The file that lacks outcomes which the last checkpoint wrote to it, if there is one. */
export function findLostCommits(cluster: string, control: Buffer): string | undefined {
  // PostgreSQL itself says what is wrong with a control file.
  if (control.length < NEXT_TRANSACTION_AT + 4) return undefined;
  if (control.readUInt32LE(CONTROL_VERSION.at) !== CONTROL_VERSION.value) return undefined;
  const written = Math.floor(control.readUInt32LE(NEXT_TRANSACTION_AT) / TRANSACTIONS_PER_BYTE);

  const folder = join(cluster, FOLDER);
  const present = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => SEGMENT.test(name)) : [];
  // PostgreSQL removes the oldest segments once it has no need of them.
  const oldest = Math.min(
    Math.floor((written - 1) / SEGMENT_BYTES),
    ...present.map((name) => Number.parseInt(name, 16)),
  );
  for (let segment = Math.max(oldest, 0); segment * SEGMENT_BYTES < written; segment++) {
    const name = segment.toString(16).toUpperCase().padStart(4, "0");
    const expected = Math.min(SEGMENT_BYTES, written - segment * SEGMENT_BYTES);
    const bytes = present.includes(name) ? fs.readFileSync(join(folder, name)).subarray(0, expected) : Buffer.alloc(0);
    if (bytes.length < expected || bytes.includes(HOLE)) return `${FOLDER}/${name}`;
  }
  return undefined;
}
