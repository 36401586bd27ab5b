import type { Clock } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import type { Links } from "./links/links.ts";
import type { Switchboard } from "./links/switchboard.ts";
import type { Placing } from "./placing.ts";
import type { Registry } from "./registry.ts";

/** What each kind of work on hosts is built on. */
export interface Parts {
  store: Store;
  registry: Registry;
  placing: Placing;
  links: Links;
  switchboard: Switchboard;
  clock: Clock;
  onError(error: unknown): void;
}
