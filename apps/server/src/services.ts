import type { AgentCatalog, CodingAgents, TurnRunner } from "@rejoin/agents";
import type { Backups, Imports, Projects } from "@rejoin/backups";
import type { Gateway, Grants } from "@rejoin/gateway";
import type { Notifier, WebPush } from "@rejoin/notifications";
import type { Store } from "@rejoin/store";
import type { Terminals } from "@rejoin/terminals";
import type { Logger } from "pino";
import type { Archiver } from "./backup/archiver.ts";
import type { Site } from "./http/site.ts";
import type { Identity } from "./identity.ts";
import type { Metrics } from "./metrics.ts";
import type { Repairs } from "./repairs.ts";

/** The running parts that requests are answered with. */
export interface Services {
  store: Store;
  identity: Identity;
  grants: Grants;
  gateway: Gateway;
  agents: AgentCatalog;
  coding: CodingAgents;
  /** Null in a server that was started for one job. */
  turns: TurnRunner | null;
  backups: Backups;
  imports: Imports;
  repairs: Repairs;
  projects: Projects;
  /** Null on PostgreSQL, whose owner has backups of their own. */
  archiver: Archiver | null;
  terminals: Terminals;
  push: WebPush;
  notifier: Notifier;
  site: Site;
  /** The folder whose conversations are resumed. */
  workspace: string;
  dataDir: string;
  /** Aborted once the server has been told to stop. */
  draining: AbortSignal;
  metrics: Metrics;
  log: Logger | undefined;
  onError(error: unknown): void;
}
