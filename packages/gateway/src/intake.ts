import { RejoinError } from "@rejoin/protocol";
import type { Principal } from "./peer.ts";
import { type Share, Tally } from "./tally.ts";

const MIB = 1024 * 1024;

/** Any open connection can make Node buffer this much, so a body or a frame is not counted while less has arrived. */
export const SMALL_BYTES = 64 * 1024;
export const MEDIUM_BYTES = MIB;
/** Two of the largest attachments. A body takes several times its size while it is parsed and stored. */
const USER_BYTES = 40 * MIB;
const TOKENS_BYTES = 64 * MIB;
/** One socket can have this much in hand before it is slowed down. */
const TOKENS_OF_CONVERSATION_BYTES = 32 * MIB;
/** Kept for medium bodies, and as much again for small ones, so that larger ones cannot crowd them out. */
const KEPT_BYTES = 8 * MIB;

/** The room that one body or frame has. */
export interface Hold {
  /** Makes it at least this large. It throws `rate_limited` if that does not fit, and then keeps what it had. */
  grow(bytes: number): void;
  release(): void;
}

/** Bounds the bytes of each user's bodies and frames that this server holds at once. */
export class Intake {
  readonly #tally = new Tally();

  holdFor(principal: Principal): Hold {
    const shares = sharesOf(principal);
    let held = 0;
    return {
      grow: (bytes) => {
        if (bytes <= held) return;
        if (!this.#tally.take(shares, bytes - held, leewayFor(bytes))) {
          const message = "Too much of yours is arriving at once. Try again shortly.";
          throw new RejoinError("rate_limited", message, { reason: "intake" });
        }
        held = bytes;
      },
      release: () => {
        this.#tally.giveBack(shares, held);
        held = 0;
      },
    };
  }
}

/** An app's end users cannot crowd out its maker, and those of one conversation cannot crowd out the rest. */
function sharesOf({ userId, scope }: Principal): Share[] {
  if (!scope) return [[userId, USER_BYTES]];
  return [
    [`${userId} tokens`, TOKENS_BYTES],
    [`${userId} tokens ${scope.conversationId}`, TOKENS_OF_CONVERSATION_BYTES],
  ];
}

function leewayFor(bytes: number): number {
  return bytes <= SMALL_BYTES ? 2 * KEPT_BYTES : bytes <= MEDIUM_BYTES ? KEPT_BYTES : 0;
}
