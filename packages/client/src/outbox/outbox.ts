import { type Attachment, type Cancel, Listeners, newId, RejoinError } from "@rejoin/protocol";
import pLimit from "p-limit";
import type { Platform } from "../platform.ts";
import { type Requester, requester } from "../timing.ts";
import { deliver, retract } from "./delivery.ts";
import { enqueue, firstOf, isSendable, mayHaveArrived, only, unansweredOf } from "./queues.ts";
import { Sender } from "./sender.ts";
import type { OutboxStorage, Prompt, Revision } from "./storage.ts";
import type { UploadContext } from "./uploads.ts";

type Delivery = Progress & { mayHaveArrived: boolean };

type Progress =
  /** `error` is why the last try at its queue failed. */
  | { state: "waiting"; error: Error | undefined }
  /** It waits for the person to deal with an earlier prompt, which is rejected or being edited. */
  | { state: "behind" }
  /** The conversation's next prompt takes its place. */
  | { state: "editing" }
  /** The server has it. It stays listed until the view shows it, so that it never blinks out in between. */
  | { state: "accepted"; seq: number }
  /** It is not sent again unless the person asks. It is kept, so that its text is not lost. */
  | { state: "rejected"; error: RejoinError };

export type OutboxEntry = Prompt & Delivery;

export interface OutboxContext extends UploadContext {
  platform: Platform;
  storage: OutboxStorage;
  isOnline(): boolean;
  /** Whether its conversation's view has caught up with an entry. */
  isShown(entry: OutboxEntry): boolean;
}

/**
 * Prompts on their way to the server, in a queue for each conversation. The storage is the truth, which all tabs share.
 * Every decision is made on what it holds at that moment, and `entries` only mirrors it.
 */
export class Outbox {
  readonly changed = new Listeners();
  readonly #context: OutboxContext;
  readonly #senders = new Map<string, Sender>();
  /** The prompts that this tab knows the server to have. */
  readonly #accepted = new Map<string, OutboxEntry>();
  readonly #inTurn = pLimit(1);
  #stored: readonly Prompt[] = [];
  #entries: readonly OutboxEntry[] = [];
  /** Null unless the outbox is started. */
  #stopWatching: Cancel | null = null;

  constructor(context: OutboxContext) {
    this.#context = context;
  }

  get entries(): readonly OutboxEntry[] {
    return this.#entries;
  }

  start(): void {
    this.#stopWatching ??= this.#context.storage.watch(() => void this.refresh());
    void this.resume();
  }

  stop(): void {
    this.#stopWatching?.();
    this.#stopWatching = null;
    for (const sender of this.#senders.values()) sender.stop();
    this.#senders.clear();
  }

  /** Storage that cannot be read has nothing to send, and says what is wrong with it at the first `add`. */
  refresh(): Promise<void> {
    return this.#step(async () => {}).catch(() => {});
  }

  /** Sends now, together with whatever an earlier visit or another tab has left unsent. */
  async resume(): Promise<void> {
    await this.refresh();
    for (const sender of this.#senders.values()) sender.restart();
  }

  /**
   * Resolves once the prompt is safe on this device, with the id of the conversation in whose queue it is.
   * If it rejects, the caller still holds the only copy.
   */
  async add(
    fields: Pick<
      Prompt,
      "conversationId" | "text" | "attachments" | "behind" | "steer" | "startWith" | "workspace" | "hostId" | "options"
    >,
  ): Promise<string> {
    const prompt = { id: newId(), ...fields, unanswered: 0 };
    let stored: Prompt | undefined;
    await this.#step(async (storage) => {
      stored = await enqueue(storage, prompt);
    }).catch((error) => {
      if (!stored) throw error;
    });
    const { conversationId } = stored ?? prompt;
    this.#senders.get(conversationId)?.send();
    return conversationId;
  }

  /** Takes a prompt back, and hands over its content before forgetting it. It throws if the prompt has, or may have, gone. */
  async edit(id: string, putBack: (text: string, attachments: Attachment[]) => void): Promise<void> {
    const queue = this.#stored.find((prompt) => prompt.id === id)?.conversationId;
    // The next prompt takes the place of the one that is being edited, so a queue can have only one such place.
    if (this.#stored.some((other) => other.isEditing && other.id !== id && other.conversationId === queue)) {
      throw new RejoinError("conflict", "Send or discard the prompt that you are editing first.");
    }
    const { text, attachments = [], conversationId } = await this.#takeBack(id);
    putBack(text, attachments);
    // Its place is worth keeping only while others are behind it.
    const isLast = (all: readonly Prompt[]): boolean =>
      all.findLast((one) => one.conversationId === conversationId)?.id === id;
    await this.#reviseAndSend(id, (prompt, all) => (isLast(all) ? null : prompt));
  }

  /** Takes a prompt back for good. It throws if the prompt has, or may have, gone. */
  async withdraw(id: string): Promise<void> {
    await this.#takeBack(id);
    await this.discard(id);
  }

  /** Forgets a prompt, whether or not it has gone. */
  discard(id: string): Promise<void> {
    this.#accepted.delete(id);
    return this.#reviseAndSend(id, () => null);
  }

  /** Sends a rejected prompt again. */
  retry(id: string): Promise<void> {
    // The server may have let its uploads expire meanwhile.
    const anew = { rejection: undefined, uploaded: undefined };
    return this.#reviseAndSend(id, (prompt) => ({ ...prompt, ...anew, unanswered: unansweredOf(prompt) }));
  }

  /** Lets go of the entries that their views now show. */
  settle(): void {
    if (this.#entries.some(this.#context.isShown)) this.#publish();
  }

  async #takeBack(id: string): Promise<Prompt> {
    const takeIf = async (isSafe: (prompt: Prompt) => boolean): Promise<Prompt> => {
      let found: Prompt | undefined;
      await this.#revise(
        only(id, (prompt) => {
          found = prompt;
          return isSafe(prompt) ? { ...prompt, isEditing: true } : prompt;
        }),
      );
      if (found) return found;
      throw new RejoinError("conflict", "That prompt has been sent, or taken back in another tab.");
    };
    const isUnsent = (prompt: Prompt): boolean => !mayHaveArrived(prompt);
    const prompt = await takeIf(isUnsent);
    if (isUnsent(prompt)) {
      // Its upload would hold up the queue.
      const isFirst = firstOf(this.#stored, prompt.conversationId)?.id === id;
      if (isFirst && prompt.attachments?.length) this.#senders.get(prompt.conversationId)?.stop();
      return prompt;
    }
    const { api, platform } = this.#context;
    const seq = await retract(prompt, requester(platform.clock, 0), api);
    // Any request that still carries it is of no use now.
    this.#senders.get(prompt.conversationId)?.stop();
    if (seq === null) return takeIf(() => true);
    await this.#accept(prompt, seq);
    throw new RejoinError("conflict", "That prompt had already arrived, so it cannot be taken back.");
  }

  async #sendFirst(conversationId: string, request: Requester): Promise<boolean> {
    const prompt = firstOf(this.#stored, conversationId);
    if (!prompt || !isSendable(prompt)) return false;
    const seq = await deliver(prompt, request, { ...this.#context, revise: (revision) => this.#revise(revision) });
    if (seq !== null) await this.#accept(prompt, seq);
    return true;
  }

  #accept({ id, conversationId, text, attachments }: Prompt, seq: number): Promise<void> {
    this.#accepted.set(id, { id, conversationId, text, attachments, state: "accepted", seq, mayHaveArrived: true });
    return this.#revise(only(id, () => null));
  }

  async #reviseAndSend(id: string, revision: Revision): Promise<void> {
    const conversationId = this.#stored.find((prompt) => prompt.id === id)?.conversationId;
    await this.#revise(only(id, revision));
    this.#senders.get(conversationId ?? "")?.send();
  }

  #revise(revision: Revision): Promise<void> {
    return this.#step((storage) => storage.revise(revision));
  }

  /** Uses the storage, and then mirrors it. Steps take turns, so that an older reading never replaces a newer one. */
  #step(work: (storage: OutboxStorage) => Promise<void>): Promise<void> {
    const { storage } = this.#context;
    return this.#inTurn(async () => {
      await work(storage);
      this.#stored = await storage.load();
      if (this.#stopWatching) for (const { conversationId } of this.#stored) this.#senderOf(conversationId).standBy();
      this.#publish();
    });
  }

  #senderOf(conversationId: string): Sender {
    const sender =
      this.#senders.get(conversationId) ??
      new Sender({
        platform: this.#context.platform,
        sendFirst: (request) => this.#sendFirst(conversationId, request),
        onChange: () => this.#publish(),
      });
    this.#senders.set(conversationId, sender);
    return sender;
  }

  #publish(): void {
    const { isShown } = this.#context;
    const unsent = this.#stored.filter(({ id }) => !this.#accepted.has(id)).map((prompt) => this.#entryOf(prompt));
    const all = [...this.#accepted.values(), ...unsent];
    this.#entries = all.filter((entry) => !isShown(entry));
    // A prompt that cannot be removed from the storage is sent again, which is harmless.
    for (const { id } of all.filter(isShown)) this.discard(id).catch(() => {});
    this.changed.emit();
  }

  #entryOf(prompt: Prompt): OutboxEntry {
    const { conversationId, rejection } = prompt;
    const entry = { ...prompt, mayHaveArrived: mayHaveArrived(prompt) };
    if (prompt.isEditing) return { ...entry, state: "editing" };
    if (rejection) return { ...entry, state: "rejected", error: RejoinError.fromWire(rejection) };
    const obstacle = this.#stored.find(
      (one) => one === prompt || (one.conversationId === conversationId && !isSendable(one)),
    );
    if (obstacle !== prompt) return { ...entry, state: "behind" };
    return { ...entry, state: "waiting", error: this.#senders.get(conversationId)?.error };
  }
}
