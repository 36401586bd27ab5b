import {
  type ClientOptions,
  type Message,
  RejoinClient,
  RejoinError,
  type SyncStatus,
  type Turn,
} from "@rejoin/client";
import { type Cancel, Listeners } from "@rejoin/protocol";
import { onAbort } from "./on-abort.ts";
import { readMessages, type StoredMessage } from "./rows.ts";

const STOP_RETRY_MS = 1000;

export interface ChatState {
  /** Undefined until all of the history has been read. */
  messages: StoredMessage[] | undefined;
  rows: readonly Message[];
  turns: readonly Turn[];
  connection: SyncStatus["phase"];
  /** Why it will get no more: the conversation has gone, or no token is accepted. */
  error: Error | undefined;
}

const UNREAD: ChatState = { messages: undefined, rows: [], turns: [], connection: "catching-up", error: undefined };

/** One chat's whole history, kept current for as long as anything holds it. */
export class FollowedChat {
  readonly changed = new Listeners();
  state = UNREAD;
  /** The ids of the messages that the page has had since its last request. It may delete no others. */
  seen = new Set<string>();
  readonly #id: string;
  readonly #options: ClientOptions;
  #client: RejoinClient | undefined;
  #holders = 0;
  /** The signals that have just been aborted, each of which is a Stop unless it is excused. */
  readonly #aborts = new Set<AbortSignal | undefined>();

  constructor(id: string, options: ClientOptions) {
    this.#id = id;
    this.#options = options;
  }

  readonly hold = (): Cancel => {
    if (this.#holders++ === 0) this.#open();
    return () => {
      if (--this.#holders > 0) return;
      this.#client?.stop();
      this.#client = undefined;
      this.state = UNREAD;
    };
  };

  /** `useChat` aborts its request at Stop, but also for other reasons. So an abort waits a moment for an excuse. */
  stopOnAbort(signal: AbortSignal | undefined, turnId: Promise<string>): void {
    onAbort(signal, () => {
      this.#aborts.add(signal);
      queueMicrotask(() => {
        if (!this.#aborts.delete(signal)) return;
        // A request that has failed began no turn.
        turnId
          .then(
            (id) => this.stop(id),
            () => {},
          )
          .catch(console.error);
      });
    });
  }

  /** Says that whatever has just been aborted was no Stop, so that its turn goes on. */
  excuseAborts(): void {
    this.#aborts.clear();
  }

  /** Tries until it gets through, since a Stop that is lost would leave the model running. */
  async stop(turnId: string): Promise<void> {
    const release = this.hold();
    const { api, platform } = this.#client as RejoinClient;
    try {
      for (;;) {
        const error = await api
          .call("cancelTurn", { conversationId: this.#id, turnId })
          .then(() => null, RejoinError.from);
        if (!error) return;
        if (!error.retryable) throw error;
        await new Promise<void>((resolve) => platform.clock.after(STOP_RETRY_MS, resolve));
      }
    } finally {
      release();
    }
  }

  #open(): void {
    const client = new RejoinClient(this.#options);
    this.#client = client;
    const update = (): void => {
      if (this.#client === client) this.#update(client);
    };
    // A moment later, when the barrier has finished the step that it is in.
    for (const news of [client.updated, client.connection.changed, client.conversation(this.#id).changed])
      news.add(() => queueMicrotask(update));
    // An app has no Retry button of ours, so each heartbeat is one.
    client.connection.frames.add(({ type }) => type === "heads" && client.conversation(this.#id).retry());
    client.start();
    client.view(this.#id);
  }

  #update(client: RejoinClient): void {
    const sync = client.conversation(this.#id);
    const { snapshot, status } = sync;
    const isWhole = snapshot && !snapshot.messages.hasOlder && !snapshot.messages.hasNewer;
    // `useChat` posts every message, so it needs them all.
    if (snapshot && !isWhole && status.phase === "live" && status.paging === "idle") {
      void (snapshot.messages.hasOlder ? sync.loadOlder() : sync.loadNewer());
    }
    const isFinal = status.phase === "removed" || client.connection.status === "signed-out";
    const error = isFinal ? (this.state.error ?? new Error("This chat can no longer be reached.")) : undefined;
    const connection = status.phase === "live" && !isWhole ? "catching-up" : status.phase;
    this.state = { ...this.state, connection, error };
    if (isWhole) {
      const { rows } = snapshot.messages;
      const messages =
        rows === this.state.rows && this.state.messages ? this.state.messages : readMessages(rows, this.state.messages);
      Object.assign(this.state, { rows, messages, turns: snapshot.turns.rows });
    }
    this.changed.emit();
  }
}

/** What a page is told of a turn that did not end well. */
export function troubleOf({ status, error }: Turn): string | undefined {
  if (status === "interrupted") return "The answer was interrupted.";
  return status === "failed" ? (error ?? "The answer failed.") : undefined;
}
