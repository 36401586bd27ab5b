import type { AgentCatalog, TurnRunner } from "@rejoin/agents";
import type { Gateway, Grants } from "@rejoin/gateway";
import type { Store } from "@rejoin/store";
import type { Site } from "./http/site.ts";
import type { Identity } from "./identity.ts";

/** The running parts that requests are answered with. */
export interface Services {
  store: Store;
  identity: Identity;
  grants: Grants;
  gateway: Gateway;
  agents: AgentCatalog;
  turns: TurnRunner;
  site: Site;
  onError(error: unknown): void;
}
