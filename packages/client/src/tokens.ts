import { CLOSE_TOKEN_EXPIRED, CLOSE_UNAUTHENTICATED, type Clock, RejoinError } from "@rejoin/protocol";
import type { Socket } from "./platform.ts";
import { CLOSE_ABNORMAL, SocketEvents } from "./transport/socket-events.ts";

/** Gives a token, or what `POST /conversations/:id/tokens` answers. Null is a final refusal; a throw is tried again. */
export type GetToken = () => Promise<string | { token: string; expiresIn?: number } | null>;

/** A token is replaced this far into its life, so that it does not expire on its way. */
const USABLE_SHARE = 0.8;
/** A request for a token can hang on a link that has died. */
const PATIENCE_MS = 8000;

/** A short-lived token. It is replaced when it is next needed, so nothing depends on a timer that a sleep would stop. */
export class Tokens {
  readonly #getToken: GetToken;
  readonly #clock: Clock;
  #held: { token: Promise<string>; value?: string; staleAt: number } | undefined;

  constructor(getToken: GetToken, clock: Clock) {
    this.#getToken = getToken;
    this.#clock = clock;
  }

  get(): Promise<string> {
    const askedAt = this.#clock.now();
    if (this.#held && askedAt < this.#held.staleAt) return this.#held.token;
    const held: { value?: string; staleAt: number } = { staleAt: askedAt + PATIENCE_MS };
    const token = this.#getToken().then((given) => {
      if (given === null) throw new RejoinError("unauthenticated", "The app has refused a token.");
      const { token, expiresIn = Number.POSITIVE_INFINITY } = typeof given === "string" ? { token: given } : given;
      if (typeof token !== "string") throw new TypeError("getToken gave no token.");
      Object.assign(held, { value: token, staleAt: askedAt + expiresIn * 1000 * USABLE_SHARE });
      return token;
    });
    token.catch(() => Object.assign(held, { staleAt: 0 }));
    this.#held = Object.assign(held, { token });
    return token;
  }

  /** Drops a token that the server has refused. It can expire unnoticed, since a clock can stop during a sleep. */
  refused(token: string): void {
    if (this.#held?.value === token) this.#held = undefined;
  }

  /** A socket that opens once there is a token. A refused token does not sign the client out, since the next token may work. */
  openSocket(open: (token: string) => Socket): Socket {
    const events = new SocketEvents();
    let socket: Socket | undefined;
    let isClosed = false;
    this.get()
      .then((token) => {
        if (isClosed) return;
        socket = open(token);
        socket.addEventListener("open", () => events.emit("open"));
        socket.addEventListener("error", () => {});
        socket.addEventListener("message", ({ data }) => events.emit("message", { data }));
        socket.addEventListener("close", ({ code }) => {
          const isForToken = code === CLOSE_UNAUTHENTICATED || code === CLOSE_TOKEN_EXPIRED;
          if (isForToken) this.refused(token);
          events.emit("close", { code: isForToken ? CLOSE_TOKEN_EXPIRED : code });
        });
      })
      .catch(() => events.emit("close", { code: CLOSE_ABNORMAL }));
    return {
      send: (text) => socket?.send(text),
      close() {
        isClosed = true;
        socket?.close();
      },
      addEventListener: events.addEventListener,
    };
  }
}
