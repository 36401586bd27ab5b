import { Listeners, newId, RejoinError } from "@rejoin/protocol";
import type { Api } from "../api.ts";
import { Machine, type Stay } from "../machine.ts";
import type { Platform } from "../platform.ts";
import { backoffMs, requester } from "../timing.ts";
import type { OutboxStorage, Prompt } from "./storage.ts";

export type Delivery =
  | { state: "waiting" }
  /** The server has it. It stays listed until the view shows it, so that it never blinks out in between. */
  | { state: "accepted"; seq: number }
  /** Sending it again would not help. It is kept, so that its text is not lost. */
  | { state: "rejected"; error: RejoinError };

export type OutboxEntry = Prompt & Delivery;

export interface OutboxContext {
  api: Api;
  platform: Platform;
  storage: OutboxStorage;
  /** Whether its conversation's view has caught up with an entry. */
  isShown(entry: OutboxEntry): boolean;
}

//  stopped ──▶ idle ◀──▶ sending ◀──▶ backing-off
type State = { name: "stopped" | "idle" | "sending" | "backing-off" };

/** Prompts on their way to the server: stored before they are sent, and sent one at a time, in order, until accepted. */
export class Outbox {
  readonly changed = new Listeners();
  readonly #context: OutboxContext;
  readonly #machine: Machine<State>;
  #entries: readonly OutboxEntry[] = [];
  #failures = 0;

  constructor(context: OutboxContext) {
    this.#context = context;
    this.#machine = new Machine<State>({ name: "stopped" }, context.platform.clock, () => {});
  }

  get entries(): readonly OutboxEntry[] {
    return this.#entries;
  }

  start(): void {
    this.#machine.enter({ name: "idle" });
    void this.resume();
  }

  /** Sends now, together with whatever an earlier visit or another tab has left unsent. */
  async resume(): Promise<void> {
    await this.#load();
    this.#flush();
  }

  stop(): void {
    this.#machine.enter({ name: "stopped" });
  }

  /** Resolves once the prompt is safe on this device. If it rejects, the caller still holds the only copy. */
  async add(fields: Omit<Prompt, "id" | "rejection">): Promise<void> {
    const prompt = { id: newId(), ...fields };
    await this.#load();
    await this.#context.storage.put(prompt);
    this.#adopt([prompt]);
    if (this.#machine.state.name !== "sending") this.#flush();
  }

  async discard(id: string): Promise<void> {
    this.#setEntries(this.#entries.filter((entry) => entry.id !== id));
    await this.#forget(id);
  }

  /** A request in flight is made again, since it may be stuck on a link that has died. */
  #flush(): void {
    if (this.#machine.state.name === "stopped") return;
    const next = this.#entries.find(({ state }) => state === "waiting");
    if (next) this.#machine.enter({ name: "sending" }, (stay) => void this.#send(next, stay));
    else this.#machine.enter({ name: "idle" });
  }

  /** Lets go of the entries that their views now show. */
  settle(): void {
    for (const { id } of this.#entries.filter(this.#context.isShown)) void this.discard(id);
  }

  async #send(prompt: Prompt, stay: Stay): Promise<void> {
    const delivery = await this.#deliver(prompt, stay);
    if (delivery.state === "rejected" && !stay.signal.aborted) await this.#storeRejection(prompt, delivery.error);
    if (stay.signal.aborted) return;
    if (delivery.state === "waiting") {
      const delayMs = backoffMs(++this.#failures, this.#context.platform.random);
      this.#machine.enter({ name: "backing-off" }, (wait) => wait.after(delayMs, () => this.#flush()));
      return;
    }
    this.#failures = 0;
    this.#setEntries(this.#entries.map((entry) => (entry.id === prompt.id ? { ...entry, ...delivery } : entry)));
    if (delivery.state === "accepted") void this.#forget(prompt.id);
    this.settle();
    this.#flush();
  }

  async #deliver({ id, conversationId, text, startWith: agent, workspace }: Prompt, stay: Stay): Promise<Delivery> {
    const { api } = this.#context;
    try {
      const { seq } = await requester(
        stay,
        this.#failures,
      )(async (signal) => {
        if (agent) await api.call("createConversation", { id: conversationId, agent, workspace }, { signal });
        return api.call("prompt", { conversationId, id, text }, { signal });
      });
      return { state: "accepted", seq };
    } catch (thrown) {
      const error = RejoinError.from(thrown);
      // After signing in again, the person would expect it to go.
      return error.retryable || error.code === "unauthenticated" ? { state: "waiting" } : { state: "rejected", error };
    }
  }

  /** Before it is shown, or a reload could send what the person was told had not gone. */
  #storeRejection({ id, conversationId, text, startWith, workspace }: Prompt, error: RejoinError): Promise<void> {
    const rejected = { id, conversationId, text, startWith, workspace, rejection: error.toWire() };
    return this.#context.storage.put(rejected).catch(() => {});
  }

  /** Storage that cannot be read has nothing to send, and says what is wrong with it at the first `add`. */
  async #load(): Promise<void> {
    this.#adopt(await this.#context.storage.load().catch(() => []));
  }

  #adopt(prompts: Prompt[]): void {
    const adopted = prompts
      .filter(({ id }) => !this.#entries.some((entry) => entry.id === id))
      .map((prompt): OutboxEntry => {
        if (!prompt.rejection) return { ...prompt, state: "waiting" };
        return { ...prompt, state: "rejected", error: RejoinError.fromWire(prompt.rejection) };
      });
    if (adopted.length) this.#setEntries([...this.#entries, ...adopted]);
  }

  /** A prompt that cannot be removed is sent again at the next visit, which is harmless. */
  #forget(id: string): Promise<void> {
    return this.#context.storage.remove(id).catch(() => {});
  }

  #setEntries(entries: readonly OutboxEntry[]): void {
    this.#entries = entries;
    this.changed.emit();
  }
}
