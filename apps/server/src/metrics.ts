import type { Gateway } from "@rejoin/gateway";
import type { Hosts } from "@rejoin/hosts";
import type { Store } from "@rejoin/store";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];
/** The default of 10 ms would keep an idle server awake. */
const EVENT_LOOP_SAMPLE_MS = 500;

/** This process's figures, for Prometheus. No label names a user or a conversation. */
export class Metrics {
  readonly registry = new Registry();
  readonly errors = new Counter({
    name: "rejoin_errors_total",
    help: "Failures that were logged.",
    registers: [this.registry],
  });
  readonly requests = new Histogram({
    name: "rejoin_http_request_seconds",
    help: "Time to answer a request.",
    labelNames: ["method", "route", "status"],
    buckets: SECONDS,
    registers: [this.registry],
  });

  watch(store: Store, gateway: Gateway, hosts: Hosts): void {
    const registers = [this.registry];
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: EVENT_LOOP_SAMPLE_MS });

    const gauges: [name: string, help: string, read: () => number][] = [
      ["sockets", "Open websockets, apart from panes'.", () => gateway.socketCount],
      ["subscriptions", "Subscriptions on them.", () => gateway.subscriptionCount],
      ["running_turns", "Turns on the hosts that are linked to this process.", () => hosts.turns.runningCount],
      ["linked_hosts", "Hosts whose sockets this process holds.", () => hosts.registry.linksHere.size],
      ["queued_write_bytes", "Writes that wait for a commit.", () => store.queuedBytes],
      ["other_gateways", "Other servers that are alive on the database.", () => store.roster.others.length],
      ["hearing_hints", "1 if NOTIFY reaches this process.", () => Number(store.hints.isHearing)],
    ];
    for (const [name, help, read] of gauges) {
      const gauge: Gauge = new Gauge({ name: `rejoin_${name}`, help, registers, collect: () => gauge.set(read()) });
    }

    const help = "Time to commit a batch of writes.";
    const commits = new Histogram({ name: "rejoin_commit_seconds", help, buckets: SECONDS, registers });
    const writes = new Counter({ name: "rejoin_writes_total", help: "Writes in those batches.", registers });
    store.events.batchEnded.add(({ size, ms }) => {
      commits.observe(ms / 1000);
      writes.inc(size);
    });

    const subscribes = new Counter({
      name: "rejoin_subscribes_total",
      help: "Subscriptions begun.",
      labelNames: ["disposition", "reason"],
      registers,
    });
    gateway.subscribed.add(({ disposition, reason = "" }) => subscribes.inc({ disposition, reason }));
  }
}
