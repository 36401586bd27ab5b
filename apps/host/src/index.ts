// For the simulation and for tests. The `rejoin` command runs the bundle of main.ts.
export { Host, type HostOptions } from "./host.ts";
export { TurnRuns } from "./turns/turn-runs.ts";
export { Uplink } from "./uplink.ts";
