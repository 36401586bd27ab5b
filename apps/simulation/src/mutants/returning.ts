import { breaking } from "./mutant.ts";

export const RETURNING_MUTANTS = [
  ...breaking(
    "changes only: marks",
    [
      "mark-outlives-restore",
      "restores",
      "disposition",
      "isSameHistory(history, claims, Math.max(seen, cursor))",
      "true",
    ],
    ["mark-unused", "expiry", "disposition", " || !claims || ", " || true || "],
    ["mark-starts-at-head", "expiry", "disposition", "...decision, cursor, changesOnly", "...decision, changesOnly"],
    ["mark-used-far-behind", "expiry", "disposition", " || history.cutoffs.messages > maxOrdinal", ""],
  ),
  ...breaking(
    "changes only: mending",
    ["mend-drops-changes", "expiry", "barrier", "apply(held, missed)", "apply(held, [])"],
    ["mend-commits-early", "expiry", "barrier", "if (!subscription.arrived) return;", ""],
    ["mend-waits-for-ever", "frames", "barrier", "isStuck || ", ""],
    ["doubted-rows-mended", "restores", "barrier", "this.#held = null;", ""],
    [
      "mend-keeps-continuation",
      "expiry",
      "panelScope",
      "{ ...grant, revision: continuation.revision + 1 }",
      "continuation",
    ],
    ["mend-pages-from-the-end", "expiry", "panelScope", "query.pageSize, windowStart(window)", "query.pageSize"],
  ),
  ...breaking(
    "changes only: a panel's copy",
    ["copy-of-other-feeds", "failures", "panelCopy", "copy?.purpose !== describe(purpose)", "!copy"],
    ["copy-forgets-older-rows", "failures", "panelCopy", "cutAt !== undefined || window.hasOlder", "false"],
  ),
  ...breaking(
    "plain HTTP",
    [
      "no-stand-in",
      "http",
      "transports",
      "if (!isSlow && ((await upgrade) || signal.aborted)) return upgrade;",
      "return upgrade;",
    ],
    ["never-returns-to-socket", "http", "transports", "this.#proven = socket;", "continue;"],
    ["link-needs-sticky-routing", "http", "httpLinks", "if (!home) return", "return"],
    ["repeated-request-taken", "http", "httpLink", " || n !== this.#counts[action]", ""],
    ["link-frames-reordered", "http", "httpSocket", "of reply.frames)", "of reply.frames.toReversed())"],
  ),
];
