import { breaking } from "./mutant.ts";

export const CONTINUATION_MUTANTS = [
  ...breaking("panels: revisions", [
    "late-renewal-lands",
    "renewal",
    "panelScope",
    "held.continuation.revision === old.revision",
    "true",
  ]),
  ...breaking("panels: renewal", [
    "renewal-moves-cutoff",
    "renewal",
    "readHandlers",
    'grants.mint("snapshot", reader, snapshot)',
    'grants.mint("snapshot", reader, await store.getWatermark(reader))',
  ]),
  ...breaking(
    "panels: known expiry",
    ["expired-continuation-sent", "expiry", "panelReads", "this.#clock.now() >= continuation.expiresAt", "false"],
    ["expired-grant-resumes", "expiry", "barrier", " && clock.now() < grant.expiresAt", ""],
    [
      "pending-page-forgotten",
      "expiry",
      "panelScope",
      "if (rebound) throw error;\n        barrier.renew();",
      "barrier.renew();\nawait barrier.settled();\nreturn false;",
    ],
    [
      "rebind-reads-one-page",
      "frames",
      "panelReads",
      "while (view.window.hasOlder && windowStart(view.window) > oldest)",
      "while (false)",
    ],
    ["callers-do-not-share", "tokens", "panelScope", "if (joined) return joined;", ""],
  ),
  ...breaking(
    "panels: expiry in flight",
    ["expired-grant-acknowledges", "expiry", "clientSubscription", "now >= stream.grantExpiresAt", "false"],
    [
      "refusal-is-not-expiry",
      "expiry",
      "panelScope",
      'if (error.reason !== "expired") throw error;',
      "if (!error.message.startsWith('The panel')) throw error;",
    ],
    ["rebinds-for-ever", "expiry", "panelScope", ' && this.#health.name !== "rebinding"', ""],
  ),
  ...breaking(
    "panels: errors",
    ["bad-token-retried", "tokens", "panelScope", "if (!retryable) return null;", ""],
    [
      "failure-drops-rows",
      "failures",
      "panelScope",
      "if (error) this.#barrier.fail(error);",
      "if (error) (this.#views = new Map()), this.#barrier.fail(error);",
    ],
    ["retry-does-nothing", "tokens", "panelScope", "this.#barrier.start();", ""],
  ),
  ...breaking(
    "panels: removal",
    ["removed-offers-more", "access", "panelScope", "hasMore: !removed && ", "hasMore: "],
    [
      "removed-drops-rows",
      "access",
      "panelScope",
      "return this.#views.get(key)?.window.rows ?? NO_ROWS;",
      "return (!this.removed && this.#views.get(key)?.window.rows) || NO_ROWS;",
    ],
  ),
  ...breaking(
    "panels: cancellation",
    ["unmount-keeps-working", "failures", "panelScope", "this.watch(new Map());", ""],
    ["reloaded-plugin-rebinds", "access", "panelScope", "generation !== this.#plugin.generation", "false"],
    ["retired-elsewhere-lives-on", "access", "gateway", "if (panels.length === 0) return;", "return;"],
  ),
  ...breaking(
    "panels: view",
    ["context-shown", "mixed", "readerView", "kinds: plugin ? PANEL_KINDS : undefined", "kinds: undefined"],
    ["unlisted-data-shown", "mixed", "readerView", "typedContent(message)?.data ?? null", "message.data"],
    ["frames-unfiltered", "mixed", "readerView", "roles?.includes(about.role) === false || ", ""],
  ),
];
