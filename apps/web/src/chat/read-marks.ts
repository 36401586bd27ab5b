import type { RejoinClient } from "@rejoin/client";
import { RejoinError } from "@rejoin/protocol";
import { dismissNotifications } from "../push/browser-push.ts";

/** Well within the time for which the server holds a notification back. */
const MARK_DELAY_MS = 500;

const byClient = new WeakMap<RejoinClient, ReadMarks>();

/** Tells the server what has been seen. It outlives a conversation's screen, since what was seen stays seen. */
export class ReadMarks {
  readonly #client: RejoinClient;
  /** How far each conversation has been read, if that is still to be sent. */
  readonly #unsent = new Map<string, number>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  static of(client: RejoinClient): ReadMarks {
    const marks = byClient.get(client) ?? new ReadMarks(client);
    byClient.set(client, marks);
    return marks;
  }

  private constructor(client: RejoinClient) {
    this.#client = client;
    client.connection.opened.add(() => this.#sendSoon());
    // A request can fail while the socket stays open, so each heartbeat is another try.
    client.connection.frames.add(({ type }) => type === "heads" && this.#sendSoon());
  }

  mark(conversationId: string, seq: number): void {
    this.#keep(conversationId, seq);
    this.#sendSoon();
  }

  #keep(conversationId: string, seq: number): void {
    this.#unsent.set(conversationId, Math.max(seq, this.#unsent.get(conversationId) ?? 0));
  }

  #sendSoon(): void {
    if (this.#unsent.size > 0) this.#timer ??= setTimeout(() => this.#send(), MARK_DELAY_MS);
  }

  #send(): void {
    this.#timer = undefined;
    for (const [conversationId, seq] of this.#unsent) {
      void dismissNotifications(conversationId);
      this.#client.api.call("markRead", { conversationId, seq }).catch((error) => {
        if (RejoinError.from(error).retryable) this.#keep(conversationId, seq);
      });
    }
    this.#unsent.clear();
  }
}
