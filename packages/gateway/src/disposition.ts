import { type ClientFrame, RejoinError, type ServerFrame } from "@rejoin/protocol";
import type { Grants, Reader } from "./grants.ts";

type Disposition = Pick<ServerFrame<"subscribed">, "disposition" | "cursor" | "reason">;

/** Decides where delivery starts. This comes before any grant is minted, because the resume grant names the result. */
export function decideDisposition(
  { resumeGrant, after = 0, seen = 0 }: ClientFrame<"subscribe">,
  reader: Reader,
  watermark: number,
  grants: Grants,
): Disposition {
  if (resumeGrant === undefined) return { disposition: "fresh", cursor: watermark };
  try {
    const cursor = Math.max(grants.verify("resume", resumeGrant, reader).claims.seq, after);
    if (Math.max(cursor, seen) <= watermark) return { disposition: "replay", cursor };
    return { disposition: "replaced", cursor: watermark, reason: "unknown_history" };
  } catch (error) {
    return { disposition: "replaced", cursor: watermark, reason: RejoinError.from(error).reason };
  }
}
