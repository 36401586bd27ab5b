import { type Cancel, type JsonObject, MAX_PLUGIN_STORAGE_BYTES, RejoinError } from "@rejoin/protocol";
import pLimit from "p-limit";
import type { RejoinClient } from "../client.ts";
import { backoffMs } from "../timing.ts";

/** Somewhere that outlasts the page, and is this user's and this plugin's alone. */
export interface Shelf {
  read(): string;
  write(text: string): void;
}

/** With no value, it removes the key. */
type Write = { key: string; value?: unknown };

const opened = new WeakMap<RejoinClient, Map<string, PluginStorage>>();

/** A plugin's stored values. A write waits on the shelf until the server has it, even if its panel is closed meanwhile. */
export class PluginStorage {
  readonly #client: RejoinClient;
  readonly #pluginId: string;
  readonly #shelf: Shelf;
  /** Requests go one at a time, so that a read sees the writes before it. */
  readonly #inTurn = pLimit(1);
  #failures = 0;
  #cancelRetry: Cancel | undefined;

  static of(client: RejoinClient, pluginId: string, shelf: Shelf): PluginStorage {
    const all = opened.get(client) ?? new Map<string, PluginStorage>();
    const storage = all.get(pluginId) ?? new PluginStorage(client, pluginId, shelf);
    opened.set(client, all.set(pluginId, storage));
    return storage;
  }

  private constructor(client: RejoinClient, pluginId: string, shelf: Shelf) {
    this.#client = client;
    this.#pluginId = pluginId;
    this.#shelf = shelf;
    client.connection.changed.add(() => this.#resend());
    this.#resend();
  }

  read(): Promise<JsonObject> {
    return this.#inTurn(async () => {
      const { values } = await this.#client.api.call("readPluginStorage", { pluginId: this.#pluginId });
      return { ...values, ...Object.fromEntries(this.#unsent.map(({ key, value }) => [key, value])) };
    });
  }

  /** Resolves once it is stored, or kept to be sent later. It rejects if the server refuses it. */
  async write(write: Write): Promise<void> {
    const unsent = JSON.stringify([...this.#unsent.filter(({ key }) => key !== write.key), write]);
    // Twice what the server takes, since it is for the server to say what fits.
    if (unsent.length > 2 * MAX_PLUGIN_STORAGE_BYTES) {
      throw new RejoinError("too_large", `A plugin can store at most ${MAX_PLUGIN_STORAGE_BYTES} bytes.`);
    }
    this.#shelf.write(unsent);
    await this.#send(write.key);
  }

  get #unsent(): Write[] {
    return JSON.parse(this.#shelf.read() || "[]");
  }

  #send(key: string): Promise<void> {
    return this.#inTurn(async () => {
      const write = this.#unsent.find((one) => one.key === key);
      if (!write) return;
      const { api, platform } = this.#client;
      const error = await api
        .call("writePluginStorage", { ...write, pluginId: this.#pluginId })
        .then(() => null, RejoinError.from);
      if (error?.retryable) {
        this.#cancelRetry ??= platform.clock.after(backoffMs(++this.#failures, platform.random), () => this.#resend());
        return;
      }
      this.#failures = 0;
      // The key may have been set again meanwhile.
      const left = this.#unsent.filter((one) => JSON.stringify(one) !== JSON.stringify(write));
      this.#shelf.write(left.length > 0 ? JSON.stringify(left) : "");
      if (error) throw error;
    });
  }

  #resend(): void {
    this.#cancelRetry?.();
    this.#cancelRetry = undefined;
    // Coming online calls this again. A stopped client never does, so it never writes with the next user's cookie.
    if (this.#client.connection.status !== "online") return;
    // Nobody is left to hear of a refusal.
    for (const { key } of this.#unsent) this.#send(key).catch(() => {});
  }
}
