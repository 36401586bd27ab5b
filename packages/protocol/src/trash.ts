import { RejoinError } from "./errors.ts";

export const TRASH_DAYS = 30;
export const TRASH_LIFETIME_MS = TRASH_DAYS * 24 * 60 * 60_000;
/** The `reason` of the refusal below. */
export const TRASHED = "trashed";

/** Only its owner gets this far. To everyone else, a conversation in the trash does not exist. */
export function assertNotTrashed({ trashedAt }: { trashedAt: string | Date | null }): void {
  if (!trashedAt) return;
  throw new RejoinError("conflict", "This conversation is in the trash. Restore it first.", { reason: TRASHED });
}
