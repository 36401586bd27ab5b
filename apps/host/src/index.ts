// For the simulation, the benchmarks and tests. The `rejoin` command runs the bundle of main.ts.
export { dialer } from "./dialer.ts";
export { Host, type HostOptions } from "./host.ts";
export { MAX_GATHER_MS } from "./turns/courier.ts";
export { TurnRuns } from "./turns/turn-runs.ts";
export { Uplink } from "./uplink.ts";
export { V8_FLAGS } from "./v8-flags.ts";
