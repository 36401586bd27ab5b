import { setMaxListeners } from "node:events";
import {
  type Cancel,
  type Clock,
  type Conversation,
  isPrompt,
  type Message,
  type PushNotice,
  pause,
  RejoinError,
  type Turn,
} from "@rejoin/protocol";
import {
  type Audience,
  isWaitingRequest,
  type PushDevice,
  type Store,
  type TurnRow,
  type UserAccess,
} from "@rejoin/store";
import { endingNotice, endOf, fromMember, lossNotice, permissionNotice, readNotice } from "./notices.ts";
import { canRetract, type WebPush } from "./web-push.ts";

/** Time for a page that is being looked at to say so, which spares its user's phone. */
export const GRACE_MS = 3000;
/** A request that was seen and is still not answered was probably seen by an empty chair. */
export const REMINDER_MS = 60_000;
export const RETRY_DELAYS_MS = [2000, 20_000, 120_000];
/** How many of the newest messages and turns are looked through, for an answer or for newer news. */
const RECENT = 20;

interface NotifierOptions {
  store: Store;
  push: WebPush;
  clock: Clock;
  onError(error: unknown): void;
}

/** Null if there turns out to be nothing to say. */
type Compose = (access: UserAccess, isRetry: boolean) => Promise<PushNotice | null>;

/** Tells people of what they have not seen. It hears only this process's commits, so each is told by one server. */
export class Notifier {
  readonly #options: NotifierOptions;
  readonly #closing = new AbortController();
  readonly #pending = new Set<Promise<void>>();
  readonly #stops: Cancel[];

  constructor(options: NotifierOptions) {
    this.#options = options;
    // Each notice that waits is one listener.
    setMaxListeners(0, this.#closing.signal);
    const { turnEnded, permissionAsked } = options.store.events;
    this.#stops = [
      turnEnded.add(({ turn, ...audience }) => {
        if (hasNews(turn)) this.#tell(audience, turn.seq, (access, isRetry) => this.#ofEnding(access, turn, isRetry));
      }),
      permissionAsked.add(({ request, ...audience }) => {
        this.#tell(audience, request.seq, (access, isRetry) => this.#ofRequest(access, request, isRetry));
      }),
    ];
  }

  /** What is waiting is tried once, now, so that a turn which a quit interrupts is told of. */
  async close(): Promise<void> {
    for (const stop of this.#stops) stop();
    this.#closing.abort();
    await Promise.all(this.#pending);
  }

  /** Takes back the notices that a user has now read. The device on which they read closes its own. */
  retractRead(access: UserAccess, readerId: string | null): Promise<void> {
    const { store, push } = this.#options;
    return this.#run(async () => {
      const holders = await store.pushTargets.takeReadNotices(access);
      const devices = holders.filter((device) => device.credentialId !== readerId && canRetract(device));
      if (devices.length === 0) return;
      const notice = readNotice(await store.getConversation(access));
      // Tried once, since a later try could replace newer news.
      await Promise.all(devices.map((device) => this.#run(() => push.send(device, notice))));
    });
  }

  tellOfLoss(userId: string, lost: Pick<Conversation, "title">[]): void {
    const { store, push } = this.#options;
    void this.#run(async () => {
      const deliver = (device: PushDevice): Promise<void> =>
        this.#deliver(
          device,
          async () => lossNotice(lost),
          (notice) => push.send(device, notice),
        );
      await Promise.all((await store.pushTargets.list([userId])).map(deliver));
    });
  }

  async #ofEnding(access: UserAccess, turn: TurnRow, isRetry: boolean): Promise<PushNotice | null> {
    const { store } = this.#options;
    if (await this.#hasSeen(access, turn)) return null;
    const conversation = await store.getConversation(access);
    const { rows } = await store.readMessages(access, { limit: RECENT });
    const isAsked = conversation.ownerId === access.userId && rows.some(isWaitingRequest);
    // A notice replaces the last for its conversation, so a late one would hide newer news.
    if (isRetry && (isAsked || (await this.#hasEndedSince(access, turn)))) return null;
    const end = endOf(turn, rows);
    return this.#signed(conversation, end, endingNotice(conversation, turn, end));
  }

  async #hasEndedSince(access: UserAccess, { id, seq }: TurnRow): Promise<boolean> {
    const { rows } = await this.#options.store.readTurns(access, { limit: RECENT });
    return rows.some((turn) => turn.id !== id && turn.seq > seq && hasNews(turn));
  }

  async #ofRequest(access: UserAccess, request: Message, isRetry: boolean): Promise<PushNotice | null> {
    const { store } = this.#options;
    const conversation = await store.getConversation(access);
    if (conversation.ownerId !== access.userId) return null;
    if (!isRetry && (await this.#hasSeen(access, request))) await this.#pause(REMINDER_MS);
    if (!isWaitingRequest(await store.getMessage(access, request.id))) return null;
    return this.#signed(conversation, request, permissionNotice(conversation, request));
  }

  async #signed({ id, ownerId }: Conversation, message: Message | undefined, notice: PushNotice): Promise<PushNotice> {
    // A notice that leads to a prompt has none of its words.
    if (!message?.userId || message.userId === ownerId || isPrompt(message)) return notice;
    const { name } = await this.#options.store.getAuthor({ conversationId: id, userId: null }, message.userId);
    return fromMember(name, notice);
  }

  async #hasSeen(access: UserAccess, { seq }: { seq: number }): Promise<boolean> {
    return (await this.#options.store.readMarks.get(access)).seq >= seq;
  }

  #tell({ conversationId, readers }: Audience, seq: number, compose: Compose): void {
    void this.#run(async () => {
      await this.#pause(GRACE_MS);
      const devices = await this.#options.store.pushTargets.list(readers);
      const deliver = (device: PushDevice): Promise<void> => {
        const access = { conversationId, userId: device.userId };
        const send = (notice: PushNotice): Promise<void> => this.#send(device, access, seq, notice);
        return this.#deliver(device, (isRetry) => compose(access, isRetry), send);
      };
      await Promise.all(devices.map(deliver));
    });
  }

  #deliver(
    { credentialId }: PushDevice,
    compose: (isRetry: boolean) => Promise<PushNotice | null>,
    send: (notice: PushNotice) => Promise<void>,
  ): Promise<void> {
    return this.#run(async () => {
      for (const [attempt, delayMs] of [...RETRY_DELAYS_MS, null].entries()) {
        try {
          // During any of the waits, the news may have been seen or answered, or the device revoked.
          const notice = await compose(attempt > 0);
          if (notice && (await this.#options.store.pushTargets.find(credentialId))) await send(notice);
          return;
        } catch (error) {
          if (delayMs === null || this.#closing.signal.aborted || !RejoinError.from(error).retryable) throw error;
          await this.#pause(delayMs);
        }
      }
    });
  }

  async #send(device: PushDevice, access: UserAccess, seq: number, notice: PushNotice): Promise<void> {
    const { store, push } = this.#options;
    if (await store.trash.has(access.conversationId)) return;
    // A reminder is of something that has been seen, so it takes a later reading to end it.
    const readAt = Math.max(seq, (await store.readMarks.get(access)).seq + 1);
    await push.send(device, notice);
    // Apart from the sending, which a failure here must not repeat.
    await this.#run(async () => {
      await store.pushTargets.noteNotice(device.credentialId, access.conversationId, readAt);
      // It may have been read while it was on its way.
      await this.retractRead(access, null);
    });
  }

  #pause(ms: number): Promise<void> {
    return pause(this.#options.clock, ms, this.#closing.signal);
  }

  #run(work: () => Promise<void>): Promise<void> {
    const running = work()
      .catch((error) => {
        // The conversation, the reader's access or their device has gone meanwhile.
        if (RejoinError.from(error).code !== "not_found") this.#options.onError(error);
      })
      .finally(() => this.#pending.delete(running));
    this.#pending.add(running);
    return running;
  }
}

/** Not one that was cancelled: someone pressed Stop, which is no news. */
function hasNews({ status }: Pick<Turn, "status">): boolean {
  return status === "completed" || status === "failed" || status === "interrupted";
}
