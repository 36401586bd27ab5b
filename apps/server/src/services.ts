import type { Backups, Importers } from "@rejoin/backups";
import type { Gateway, Grants, HttpLinks, Intake, SocketLimit } from "@rejoin/gateway";
import type { Hosts } from "@rejoin/hosts";
import type { Notifier, WebPush } from "@rejoin/notifications";
import type { Clock } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import type { AgentSettings } from "@rejoin/turns";
import type { Logger } from "pino";
import type { Archiver } from "./backup/archiver.ts";
import type { Site } from "./http/site.ts";
import type { Identity } from "./identity.ts";
import type { Metrics } from "./metrics.ts";

/** The running parts that requests are answered with. */
export interface Services {
  store: Store;
  identity: Identity;
  grants: Grants;
  gateway: Gateway;
  links: HttpLinks;
  intake: Intake;
  socketLimit: SocketLimit;
  agents: AgentSettings;
  hosts: Hosts;
  backups: Backups;
  importers: Importers;
  /** Null on PostgreSQL, whose owner has backups of their own. */
  archiver: Archiver | null;
  push: WebPush;
  notifier: Notifier;
  site: Site;
  /** The folder whose conversations are resumed. */
  workspace: string;
  dataDir: string;
  /** Aborted once the server has been told to stop. */
  draining: AbortSignal;
  clock: Clock;
  metrics: Metrics;
  log: Logger | undefined;
  /** Undefined in a server that ends with the one command that started it. */
  onRestart: (() => void) | undefined;
  onError(error: unknown): void;
}
