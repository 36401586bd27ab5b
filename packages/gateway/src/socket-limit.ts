import { type Cancel, RejoinError } from "@rejoin/protocol";
import type { Principal } from "./peer.ts";
import { type Share, Tally } from "./tally.ts";

const MAX_SOCKETS = { owner: 20_000, guest: 256, tokens: 20_000, tokensOfConversation: 2000 };

/** Counts each user's sockets on this server, and whatever stands in for a socket. */
export class SocketLimit {
  readonly #ownerId: string;
  readonly #limits: typeof MAX_SOCKETS;
  readonly #tally = new Tally();

  constructor(ownerId: string, limits = MAX_SOCKETS) {
    this.#ownerId = ownerId;
    this.#limits = limits;
  }

  /** Throws `rate_limited` if there is no place. Call what it returns, any number of times, once the socket has gone. */
  take(principal: Principal): Cancel {
    let shares = this.#sharesOf(principal);
    if (!this.#tally.take(shares, 1)) {
      const message = "Too many connections are open for this user. Close some, and try again.";
      throw new RejoinError("rate_limited", message, { reason: "sockets" });
    }
    return () => {
      this.#tally.giveBack(shares, 1);
      shares = [];
    };
  }

  /** An app's end users cannot lock its maker out, and those of one conversation cannot lock out the rest. */
  #sharesOf({ userId, scope }: Principal): Share[] {
    const { owner, guest, tokens, tokensOfConversation } = this.#limits;
    if (!scope) return [[userId, userId === this.#ownerId ? owner : guest]];
    return [
      [`${userId} tokens`, tokens],
      [`${userId} tokens ${scope.conversationId}`, tokensOfConversation],
    ];
  }
}
