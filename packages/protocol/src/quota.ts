import * as z from "zod";
import { formatSize } from "./attachments.ts";
import { RejoinError } from "./errors.ts";
import { Natural } from "./records.ts";

/** What a user has stored, and may store. Null is no limit. */
export const Quota = z.object({ usedBytes: Natural, limitBytes: Natural.nullable() });
export type Quota = z.infer<typeof Quota>;

/** The `reason` of the refusal below. */
export const OVER_QUOTA = "quota";

export function overQuota(limitBytes: number): RejoinError {
  const message = `This does not fit in your ${formatSize(limitBytes)} of storage. Delete some conversations and empty the trash, or ask the server's owner for more.`;
  return new RejoinError("too_large", message, { reason: OVER_QUOTA });
}
