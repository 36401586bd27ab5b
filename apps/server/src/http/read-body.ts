import type { IncomingMessage } from "node:http";
import { type Hold, SMALL_BYTES } from "@rejoin/gateway";
import type { Clock, RejoinError } from "@rejoin/protocol";

/** A sender that has sent nothing for this long has gone, and its room is wanted for its next try. */
export const SILENCE_MS = 60_000;
/** What a request weighs beside its body, so that small ones are bounded too. */
const REQUEST_BYTES = 4096;
/** For a body of no declared length. They are low, since all that has been read of one which is then refused is garbage. */
const ROOM_STEPS = [SMALL_BYTES, 512 * 1024];

export interface BodyRules {
  maxBytes: number;
  tooLarge(): RejoinError;
  clock: Clock;
  /** Left out where the caller is no user, and `maxBytes` is the only bound. */
  hold?: Hold;
}

/**
 * A body that declares its length is given all its room or refused before any of it is read, so it is never thrown away
 * halfway. One that does not is given room as it arrives, and once it is large, room for the most that it may be.
 */
export async function readBody(
  incoming: IncomingMessage,
  { maxBytes, tooLarge, clock, hold }: BodyRules,
): Promise<Buffer> {
  const admit = (bytes: number): void => {
    if (bytes > maxBytes) throw tooLarge();
    if (bytes > SMALL_BYTES) hold?.grow(bytes);
  };
  const declared = Number(incoming.headers["content-length"] ?? 0);
  admit(declared);

  // One buffer, since a list of chunks costs far more than their bytes if each is tiny.
  let body = Buffer.allocUnsafe(declared);
  let size = 0;
  const hangUp = (): void => void incoming.socket.destroy();
  let cancelHangUp = clock.after(SILENCE_MS, hangUp);
  try {
    // The request is left open at a refusal, so that the reply can still be sent.
    for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      const needed = size + chunk.length;
      admit(needed);
      if (needed > body.length) {
        const room = Math.min(maxBytes, ROOM_STEPS.find((step) => step >= needed) ?? maxBytes);
        admit(room);
        body = enlarged(body, size, room);
      }
      size += chunk.copy(body, size);
      cancelHangUp();
      cancelHangUp = clock.after(SILENCE_MS, hangUp);
    }
  } finally {
    cancelHangUp();
  }
  hold?.grow(Math.max(size, REQUEST_BYTES));
  return body.subarray(0, size);
}

function enlarged(buffer: Buffer, used: number, length: number): Buffer<ArrayBuffer> {
  const larger = Buffer.allocUnsafe(length);
  buffer.copy(larger, 0, 0, used);
  return larger;
}
