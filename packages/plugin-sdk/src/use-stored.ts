import { useMemo, useSyncExternalStore } from "react";
import { storage } from "./storage.ts";

const RETRY_MS = 2000;

/** State that is kept in the plugin's storage. It is `initial` until that has been read. */
export function useStored<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const stored = useMemo(() => new StoredValue<Value>(key), [key]);
  const value = useSyncExternalStore(stored.subscribe, () => stored.value);
  return [value === undefined ? initial : value, stored.set];
}

/** One key. Nothing is written until it has been read, and the read is tried until it works. */
class StoredValue<Value> {
  value: Value | undefined;
  readonly #key: string;
  #state: "unread" | "reading" | "failing" | "read" = "unread";
  #isChanged = false;
  #onChange: (() => void) | undefined;

  constructor(key: string) {
    this.#key = key;
  }

  readonly subscribe = (onChange: () => void): (() => void) => {
    this.#onChange = onChange;
    if (this.#state === "unread") void this.#read();
    return () => {
      this.#onChange = undefined;
    };
  };

  readonly set = (value: Value): void => {
    this.value = value;
    this.#isChanged = true;
    this.#onChange?.();
    if (this.#state === "read") storage.set(this.#key, value).catch(console.warn);
    else if (this.#state === "unread") void this.#read();
  };

  async #read(): Promise<void> {
    const hasFailed = this.#state === "failing";
    if (!hasFailed) this.#state = "reading";
    try {
      const saved = await storage.get<Value>(this.#key);
      this.#state = "read";
      // What was set after a failed read was built on `initial`, by someone who could not see the saved value.
      if (this.#isChanged && (!hasFailed || saved === undefined)) return this.set(this.value as Value);
      this.value = saved;
      this.#onChange?.();
    } catch (error) {
      this.#state = "failing";
      if (!(error as { retryable?: boolean }).retryable) console.warn(error);
      else if (this.#onChange || this.#isChanged) setTimeout(() => this.#read(), RETRY_MS);
      else this.#state = "unread";
    }
  }
}
