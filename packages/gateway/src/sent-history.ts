// Every check that a reader and the database still agree on a conversation's history.
//
// A phone has read up to change 120. The database is then restored from a backup that ends at 100, and new writes take
// it to 130. Changes 101 to 120 are now other changes, so the phone must not go on from 120. The positions look the
// same, but the epochs that wrote them differ: see `epochs.ts` in the store. So the gateway compares epochs when a
// reader comes back (`isSameHistory`), and before each slice that it sends (`SentHistory`).
import type { EpochStarts, History } from "@rejoin/store";
import type { ResumeClaims } from "./grants.ts";

/**
 * Whether a returning reader can go on from where it was. `claims` come from its resume grant or its mark, and
 * `furthest` is the last position that it has seen.
 *
 * The reader may have got past its grant, and does not say which epoch wrote what it saw there. So it cannot go on if
 * any of those positions was written by an epoch that began after the grant was minted.
 */
export function isSameHistory({ watermark, epochs }: History, claims: ResumeClaims, furthest: number): boolean {
  const suspectFrom = firstSeqAfter(epochs, claims.epoch) ?? Number.POSITIVE_INFINITY;
  return furthest <= watermark && epochAt(epochs, claims.seq) === claims.writtenIn && furthest < suspectFrom;
}

/** Which epochs wrote the changes that one subscription has been sent. */
export class SentHistory {
  #epochs: EpochStarts = [];
  /** The latest epoch that is known to have begun. It may not have written to this conversation yet. */
  #latestEpoch = 0;

  begin({ epochs, currentEpoch }: History): void {
    this.#epochs = epochs;
    this.#latestEpoch = currentEpoch;
  }

  /** Whether a conversation with these epochs still has everything that was sent, up to the position `sent`. */
  continuesIn(epochs: EpochStarts, sent: number): boolean {
    return epochs === this.#epochs || epochAt(epochs, sent) === epochAt(this.#epochs, sent);
  }

  /** Takes the epochs of a slice that is about to be sent. If it has a new epoch, this gives that epoch's first position. */
  moveTo(epochs: EpochStarts): number | undefined {
    const epochStart = firstSeqAfter(epochs, this.#latestEpoch);
    this.#epochs = epochs;
    if (epochStart) this.#latestEpoch = Math.max(...epochs.map(([epoch]) => epoch));
    return epochStart;
  }

  /** What a grant or a mark must record for `isSameHistory` to check this position later. */
  claimsAt(seq: number): ResumeClaims {
    return { seq, writtenIn: epochAt(this.#epochs, seq), epoch: this.#latestEpoch };
  }
}

/** The epoch that wrote a position. Null before the conversation's first change. */
function epochAt(starts: EpochStarts, seq: number): number | null {
  return starts.findLast(([, firstSeq]) => firstSeq <= seq)?.[0] ?? null;
}

/** The first position that was written by any epoch later than the given one. */
function firstSeqAfter(starts: EpochStarts, epoch: number): number | undefined {
  return starts.find(([later]) => later > epoch)?.[1];
}
