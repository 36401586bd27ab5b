import { Listeners } from "@rejoin/protocol";
import { useOnReconnect } from "@rejoin/react";
import { useEffect, useSyncExternalStore } from "react";

/** Long enough to leave the network to whatever the person came for. */
const PRELOAD_AFTER_MS = 1000;

type Loading<Value> = { status: "idle" | "loading" | "failed" } | { status: "loaded"; value: Value };

/** Code in a chunk of its own. Unlike React's `lazy`, it does not remember a failure, so it can be asked for again. */
export class OnDemand<Value> {
  readonly changed = new Listeners();
  state: Loading<Value> = { status: "idle" };
  readonly #fetch: () => Promise<Value>;

  constructor(fetch: () => Promise<Value>) {
    this.#fetch = fetch;
  }

  readonly load = (): void => {
    if (this.state.status === "loading" || this.state.status === "loaded") return;
    this.#set({ status: "loading" });
    this.#fetch().then(
      (value) => this.#set({ status: "loaded", value }),
      () => this.#set({ status: "failed" }),
    );
  };

  #set(state: Loading<Value>): void {
    this.state = state;
    this.changed.emit();
  }
}

/** Asks for the code once it is wanted, and again whenever the server comes back within reach. */
export function useOnDemand<Value>(code: OnDemand<Value>, isWanted = true): Loading<Value> {
  useEffect(() => void (isWanted && code.load()), [code, isWanted]);
  useOnReconnect(() => void (isWanted && code.load()));
  return useSyncExternalStore(code.changed.add, () => code.state);
}

/** Fetches the code soon after a screen has become usable. */
export function usePreloading(code: OnDemand<unknown>, isUsable: boolean): void {
  useEffect(() => {
    if (!isUsable) return undefined;
    const timer = setTimeout(code.load, PRELOAD_AFTER_MS);
    return () => clearTimeout(timer);
  }, [code, isUsable]);
}
