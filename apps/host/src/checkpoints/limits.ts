const MIB = 2 ** 20;

export const LIMITS = {
  /** A larger file is left out. */
  fileBytes: 10 * MIB,
  /** With more files, or more new bytes than this at once, a folder has no checkpoint. */
  files: 50_000,
  newBytes: 1024 * MIB,
  /** The database may share the disk, and matters more. */
  freeBytes: 512 * MIB,
  /** The longest that a turn waits for a checkpoint. It is real time. */
  patienceMs: 20_000,
  /** Past any of these, a host drops its oldest. */
  ageMs: 30 * 24 * 60 * 60_000,
  keptBytes: 5 * 1024 * MIB,
  spans: 5000,
};
export type Limits = typeof LIMITS;

/** Why a folder has no checkpoint. Every reader of the conversation sees the message, so it names no file. */
export class NoCheckpoint extends Error {}
export class TooManyFiles extends NoCheckpoint {}

/** The longest that a list of files may be as JSON, since it goes in one frame and is kept in one row. */
const MAX_LIST_LENGTH = 300_000;

export function cutToFit<File>(files: File[]): File[] {
  let length = 0;
  const firstOver = files.findIndex((file) => {
    length += JSON.stringify(file).length;
    return length > MAX_LIST_LENGTH;
  });
  return firstOver < 0 ? files : files.slice(0, firstOver);
}
