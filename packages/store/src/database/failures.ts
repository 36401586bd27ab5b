// What a failure below the store means to its caller, by SQLSTATE.
import { RejoinError } from "@rejoin/protocol";
import { DrizzleQueryError } from "drizzle-orm/errors";

export const DISK_FULL = "53100";
export const READ_ONLY = "25006";
/** Corrupt data or a corrupt index, a file or a table that is missing, or one that the disk cannot read. */
const DAMAGED = /^(XX001|XX002|58P01|58030|42P01)$/;
/** A value, a constraint, a trigger, the statement or a privilege is at fault, or the database itself is. */
const REFUSED = /^(0A|21|22|23|27|2B|2F|38|39|3F|42|44|54|P0|XX)/;

interface Cause {
  message: string;
  code?: string;
  severity?: string;
}

/** Drizzle's wrapper quotes the parameters, which are people's text and must stay out of the logs. */
export function causeOf(error: unknown): Cause {
  const isWrapper = error instanceof DrizzleQueryError || error instanceof RejoinError;
  return ((isWrapper && error.cause) || error) as Cause;
}

export function damaged(cause: Cause): RejoinError {
  const message = 'The database is damaged. Run "rejoin doctor" on the server.';
  return new RejoinError("internal_error", message, { reason: "damaged", cause });
}

export function explainFailure(error: unknown): RejoinError {
  const cause = causeOf(error);
  // A connection that has been ended says nothing of the statement, which may work on the next.
  const code = cause.severity === "FATAL" ? "" : String(cause.code);
  if (DAMAGED.test(code)) return damaged(cause);
  if (REFUSED.test(code)) {
    return new RejoinError("internal_error", `The database refused this, with error ${code}.`, { cause });
  }
  if (code === DISK_FULL) {
    return new RejoinError("upstream_failure", "The server's disk is full.", { reason: "disk_full", cause });
  }
  if (code === READ_ONLY) {
    return new RejoinError("upstream_failure", "The database is read-only.", { reason: "read_only", cause });
  }
  return new RejoinError("upstream_failure", "The database is unavailable. Try again.", { cause });
}

/** Damage that no checksum catches can show as any internal error. */
export function couldNotRead(error: unknown): boolean {
  const code = String(causeOf(error).code);
  return DAMAGED.test(code) || code.startsWith("XX");
}

export class UnopenedDatabase extends Error {
  /** Its engine runs, so a backup can save what is still readable. */
  readonly isPartlyReadable: boolean;

  constructor(failure: unknown) {
    const cause = causeOf(failure);
    super(`The database could not be opened. ${cause.message || cause.code}`, { cause });
    this.isPartlyReadable = couldNotRead(cause);
  }
}
