import type { Clock, Listeners, ServerFrame } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import type { ReadRoute } from "./follows/follows.ts";
import type { Grants } from "./grants.ts";
import type { Topics } from "./topics.ts";

/** What all of a gateway's sessions and subscriptions share. */
export interface Parts {
  store: Store;
  grants: Grants;
  topics: Topics;
  clock: Clock;
  read: ReadRoute;
  subscribed: Listeners<Pick<ServerFrame<"subscribed">, "disposition" | "reason">>;
  onError(error: unknown): void;
}
