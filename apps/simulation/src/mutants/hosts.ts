import { breaking } from "./mutant.ts";

export const HOST_MUTANTS = [
  ...breaking(
    "hosts: spool",
    ["resent-op-applied", "hosts", "turnWrites", "n: write.first + index })) continue;", "n: write.first + index }));"],
    [
      "spool-not-delivered",
      "hosts",
      "turnRuns",
      "Spool.recover(options)) this.#run(spool)",
      "Spool.recover(options));",
    ],
    ["sent-op-grows", "hosts", "spool", "this.#waiting.length > this.#sentCount ?", "true ?"],
    ["ending-overtakes", "hosts", "spool", "ops.length === this.#waiting.length ?", "true ?"],
    ["refused-write-acknowledged", "hosts", "courier", "if (refusal) parcel", "if (false) parcel"],
  ),
  ...breaking(
    "hosts: turns",
    ["begun-turn-runs-again", "hosts", "turnRuns", "if (isBegun) spool.end(", "if (false) spool.end("],
    ["coding-lease-lapses", "hosts", "leases", " || (!isWriter && isCodingAgent(agent))", ""],
  ),
  ...breaking(
    "hosts: orders",
    ["stop-not-obeyed", "hosts", "turnRun", "if (order.isStopped) this.#stopAgent.abort();", ""],
    [
      "stop-drops-spool",
      "hosts",
      "turnRun",
      "if (order.isStopped) this.#stopAgent.abort();",
      "if (order.isStopped) this.drop();",
    ],
    ["answer-not-passed-on", "hosts", "turnRun", "reply?.(answer);", ";"],
  ),
];
