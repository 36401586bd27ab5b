import { type LinkReply, linkRoutes, type RejoinError, takeBatch } from "@rejoin/protocol";
import type { Api } from "../api.ts";
import type { Socket } from "../platform.ts";
import { CLOSE_ABNORMAL, SocketEvents } from "./socket-events.ts";

/**
 * A socket made of plain requests: one always waits for the server's frames, and another takes this side's. Nothing is
 * sent twice. A request that fails closes the socket, and recovery goes on as after any other.
 */
export class HttpSocket implements Socket {
  readonly #events = new SocketEvents();
  readonly addEventListener = this.#events.addEventListener;
  readonly #api: Api;
  readonly #closed = new AbortController();
  readonly #unsent: string[] = [];
  #linkId = "";
  #sends = 0;
  #isSending = false;

  /** A refused websocket gives no reason, so this is where the server's is heard. */
  constructor(api: Api, onRefused: (refusal: RejoinError) => void) {
    this.#api = api;
    this.#receive().catch((error) => {
      if (error.code === "rate_limited") onRefused(error);
      this.#fail();
    });
  }

  send(text: string): void {
    this.#unsent.push(text);
    if (!this.#isSending) this.#sendAll().catch(() => this.#fail());
  }

  close(): void {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort();
    // If this is lost, the server lets go of the link in a minute.
    if (this.#linkId) this.#api.callRoute(linkRoutes.use, { linkId: this.#linkId, action: "close" }).catch(() => {});
  }

  async #receive(): Promise<void> {
    const { signal } = this.#closed;
    this.#linkId = (await this.#api.callRoute(linkRoutes.open, {}, { signal })).linkId;
    if (!signal.aborted) this.#events.emit("open");
    for (let n = 0; !signal.aborted; n++) await this.#exchange({ action: "poll", n });
  }

  async #sendAll(): Promise<void> {
    this.#isSending = true;
    // The frames of one moment go together.
    await Promise.resolve();
    while (this.#unsent.length > 0 && !this.#closed.signal.aborted)
      await this.#exchange({ action: "send", n: this.#sends++, frames: takeBatch(this.#unsent) });
    this.#isSending = false;
  }

  async #exchange(request: object): Promise<void> {
    const { signal } = this.#closed;
    let pieces = -1;
    // A reply that comes piece by piece shows that the link lives, long before it has a frame to give.
    const onProgress = (): void => void (++pieces > 1 && this.#events.emit("message", { data: "" }));
    const input = { linkId: this.#linkId, ...request };
    const reply: LinkReply = await this.#api.callRoute(linkRoutes.use, input, { signal, onProgress });
    for (const data of reply.frames) if (!signal.aborted) this.#events.emit("message", { data });
    if (reply.isClosed) this.#fail();
  }

  /** It gives no reason. If the credential is no longer good, the next request is told so. */
  #fail(): void {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort();
    this.#events.emit("close", { code: CLOSE_ABNORMAL });
  }
}
