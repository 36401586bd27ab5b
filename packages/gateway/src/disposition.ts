import { type ClientFrame, RejoinError, type ServerFrame } from "@rejoin/protocol";
import type { History } from "@rejoin/store";
import type { Grants, Reader, ResumeClaims } from "./grants.ts";
import { isSameHistory } from "./sent-history.ts";

type Disposition = Pick<ServerFrame<"subscribed">, "disposition" | "cursor" | "reason" | "changesOnly">;

/** Decides where delivery starts. This comes before any grant is minted, because the resume grant names the result. */
export function decideDisposition(
  request: ClientFrame<"subscribe">,
  reader: Reader,
  history: History,
  grants: Grants,
): Disposition {
  const decision = decideByGrant(request, reader, history, grants);
  const { mark = "", after = 0, seen = 0, maxOrdinal = Number.POSITIVE_INFINITY } = request;
  const claims = readMark(mark);
  if (decision.disposition === "replay" || !claims || history.cutoffs.messages > maxOrdinal) return decision;
  const cursor = Math.max(claims.seq, after);
  return isSameHistory(history, claims, Math.max(seen, cursor)) ? { ...decision, cursor, changesOnly: true } : decision;
}

/** It needs no signature. A reader that lies about what it holds is sent less, of what it may read anyway. */
export const markOf = ({ seq, writtenIn, epoch }: ResumeClaims): string => `${seq}.${writtenIn ?? ""}.${epoch}`;

function readMark(mark: string): ResumeClaims | null {
  const [, seq, writtenIn, epoch] = /^(\d{1,15})\.(\d{0,15})\.(\d{1,15})$/.exec(mark) ?? [];
  return seq ? { seq: Number(seq), writtenIn: writtenIn ? Number(writtenIn) : null, epoch: Number(epoch) } : null;
}

function decideByGrant(
  { resumeGrant, after = 0, seen = 0 }: ClientFrame<"subscribe">,
  reader: Reader,
  history: History,
  grants: Grants,
): Disposition {
  const { watermark } = history;
  if (resumeGrant === undefined) return { disposition: "fresh", cursor: watermark };
  try {
    const { claims } = grants.verify("resume", resumeGrant, reader);
    const cursor = Math.max(claims.seq, after);
    if (isSameHistory(history, claims, Math.max(cursor, seen))) return { disposition: "replay", cursor };
    return { disposition: "replaced", cursor: watermark, reason: "unknown_history" };
  } catch (error) {
    return { disposition: "replaced", cursor: watermark, reason: RejoinError.from(error).reason };
  }
}
