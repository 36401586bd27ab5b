import { type Cancel, Listeners, type RejoinError } from "@rejoin/protocol";
import { Api, type ApiOptions } from "./api.ts";
import { browserPlatform } from "./browser-platform.ts";
import { Connection, socketAddress } from "./connection.ts";
import { ConversationSync, type SnapshotCache, type SyncContext } from "./conversation/conversation-sync.ts";
import { Outbox, type OutboxEntry } from "./outbox/outbox.ts";
import { memoryStorage, type OutboxStorage } from "./outbox/storage.ts";
import type { ReadAttachment } from "./outbox/uploads.ts";
import { type PaneDisplay, PaneLink } from "./pane-link.ts";
import type { Platform, Socket } from "./platform.ts";
import { HttpSocket } from "./transport/http-socket.ts";
import { Transports } from "./transport/transports.ts";

/** How many conversations stay subscribed after their last view has gone, so that going back to them is instant. */
const KEPT_CONVERSATIONS = 4;

export interface ClientOptions extends ApiOptions {
  platform?: Platform;
  /** Where unsent prompts wait. In memory, by default. */
  outbox?: OutboxStorage;
  /** Where the outbox finds the bytes of its prompts' attachments. */
  readAttachment?: ReadAttachment;
  snapshots?: SnapshotCache;
  /** Gives what `copyOf` gave for a conversation on an earlier visit. It is asked when a view opens. */
  loadCopy?(conversationId: string): Promise<unknown>;
  /** Conversations' messages come without their large parts, and are then marked `isBrief`. */
  brief?: boolean;
}

/** One person's link to one server. Making it does nothing until `start`. */
export class RejoinClient {
  readonly api: Api;
  readonly connection: Connection;
  readonly transports: Transports;
  readonly outbox: Outbox;
  readonly platform: Platform;
  /** The server has refused a connection, since its user has too many. The client keeps trying. */
  readonly turnedAway = new Listeners<RejoinError>();
  /** A star may have been set or removed, in any conversation. */
  readonly starsChanged = new Listeners();
  /** The id of each conversation whose snapshot has been replaced. */
  readonly updated = new Listeners<string>();
  /** The id of each conversation that turns out to be deleted, or not shared. Its snapshot has been dropped. */
  readonly removed = new Listeners<string>();
  readonly #server: ApiOptions;
  readonly #context: SyncContext;
  /** The most recently viewed come last. */
  readonly #conversations = new Map<string, ConversationSync>();
  #starsRevision: string | undefined;

  constructor(options: ClientOptions) {
    const { platform = browserPlatform, outbox: storage = memoryStorage(), snapshots = new Map() } = options;
    const api = new Api(options, platform.clock);
    const { tokens } = api;
    const openWebSocket = (token: string | undefined): Socket =>
      platform.openSocket(...socketAddress({ url: options.url, token }, "/ws"));
    const webSocket = (): Socket => tokens?.openSocket(openWebSocket) ?? openWebSocket(options.token);
    const http = (): Socket => new HttpSocket(api, (refusal) => this.turnedAway.emit(refusal));
    const transports = new Transports({ webSocket, http }, platform.clock);
    const connection = new Connection({ ...platform, openSocket: () => transports.open(), dialsOnWake: true }, "", []);
    const isOnline = (): boolean => connection.status === "online";
    const { readAttachment } = options;
    const outbox = new Outbox({
      api,
      platform,
      storage,
      readAttachment,
      isOnline,
      isShown: (entry) => this.#isShown(entry),
    });
    const { updated } = this;
    this.#server = options;
    this.api = api;
    this.platform = platform;
    this.connection = connection;
    this.transports = transports;
    this.outbox = outbox;
    this.#context = {
      api,
      connection,
      platform,
      removed: this.removed,
      brief: options.brief,
      loadCopy: options.loadCopy,
      snapshots: {
        get: (id) => snapshots.get(id),
        delete: (id) => snapshots.delete(id),
        set(id, snapshot) {
          snapshots.set(id, snapshot);
          outbox.settle();
          updated.emit(id);
        },
      },
    };

    api.unauthenticated.add(() => connection.stop("signed-out"));
    connection.changed.add(() => connection.status === "signed-out" && outbox.stop());
    connection.opened.add(() => {
      connection.send({ type: "watch", lists: ["stars"] });
      void outbox.resume();
    });
    connection.frames.add((frame) => {
      if (frame.type !== "revisions" || frame.revisions.stars === this.#starsRevision) return;
      this.#starsRevision = frame.revisions.stars;
      this.starsChanged.emit();
    });
  }

  start(): void {
    this.connection.start();
    this.outbox.start();
  }

  stop(): void {
    for (const conversation of this.#conversations.values()) conversation.release();
    this.outbox.stop();
    this.connection.stop();
  }

  /** The same object for the same id. It is idle until it is viewed. */
  conversation(id: string): ConversationSync {
    const conversation = this.#conversations.get(id) ?? new ConversationSync(id, this.#context);
    this.#conversations.set(id, conversation);
    return conversation;
  }

  /** Keeps a conversation current until the returned function is called. */
  view(id: string): Cancel {
    const conversation = this.conversation(id);
    this.#conversations.delete(id);
    this.#conversations.set(id, conversation);
    const unmount = conversation.mount();
    return () => {
      unmount();
      const unviewed = [...this.#conversations.values()].filter(({ mounted }) => !mounted);
      for (const old of unviewed.slice(0, -KEPT_CONVERSATIONS)) old.release();
    };
  }

  /** The link does nothing until it is started. */
  linkPane(paneId: string, display: PaneDisplay): PaneLink {
    return new PaneLink(this.platform, this.#server, paneId, display);
  }

  #isShown(entry: OutboxEntry): boolean {
    const snapshot = this.#context.snapshots.get(entry.conversationId);
    if (!snapshot) return false;
    // By its turn as well, since the prompt itself may have been withdrawn already, or be on an older page.
    const turnIsShown = snapshot.turns.rows.some(({ promptId }) => promptId === entry.id);
    const wasReadLater = entry.state === "accepted" && snapshot.messages.pages.every(({ asOf }) => asOf >= entry.seq);
    const messageIsShown = snapshot.messages.rows.some(({ id }) => id === entry.id);
    return messageIsShown || turnIsShown || wasReadLater;
  }
}
