import type { Edit } from "../edit.ts";
import type { ThemeName } from "../world/themes.ts";

/** An edit that breaks one of the rules of recovery, or of hosts. */
export interface Mutant extends Edit {
  rule: string;
  name: string;
  /** The theme of the seeds that are likeliest to catch it, which are tried first. */
  theme: ThemeName;
}

const FILES = {
  barrier: "packages/client/src/barrier.ts",
  chatReads: "packages/client/src/conversation/reads.ts",
  clientSubscription: "packages/client/src/subscription.ts",
  connection: "packages/client/src/connection.ts",
  conversationSync: "packages/client/src/conversation/conversation-sync.ts",
  httpSocket: "packages/client/src/transport/http-socket.ts",
  transports: "packages/client/src/transport/transports.ts",
  httpLink: "packages/gateway/src/links/http-link.ts",
  httpLinks: "packages/gateway/src/links/http-links.ts",
  delivery: "packages/client/src/outbox/delivery.ts",
  outbox: "packages/client/src/outbox/outbox.ts",
  panelReads: "packages/client/src/panel/view-reads.ts",
  panelCopy: "packages/client/src/panel/panel-copy.ts",
  panelScope: "packages/client/src/panel/panel-scope.ts",
  rowWindow: "packages/client/src/row-window.ts",
  disposition: "packages/gateway/src/disposition.ts",
  gateway: "packages/gateway/src/gateway.ts",
  gatewaySubscription: "packages/gateway/src/subscription.ts",
  grants: "packages/gateway/src/grants.ts",
  heartbeats: "packages/gateway/src/heartbeats.ts",
  readerView: "packages/gateway/src/reader-view.ts",
  sentHistory: "packages/gateway/src/sent-history.ts",
  topics: "packages/gateway/src/topics.ts",
  retract: "packages/turns/src/retract.ts",
  turnWrites: "packages/turns/src/turn-writes.ts",
  leases: "packages/turns/src/leases.ts",
  courier: "apps/host/src/turns/courier.ts",
  spool: "apps/host/src/turns/spool.ts",
  turnRun: "apps/host/src/turns/turn-run.ts",
  turnRuns: "apps/host/src/turns/turn-runs.ts",
  readHandlers: "apps/server/src/http/handlers/reads.ts",
};

type Row = [name: string, theme: ThemeName, file: keyof typeof FILES, find: string, replace: string];

export function breaking(rule: string, ...rows: Row[]): Mutant[] {
  return rows.map(([name, theme, file, find, replace]) => ({ rule, name, theme, file: FILES[file], find, replace }));
}
