/** `rejoin` is on PostgreSQL, and is the one that the targets apply to. */
export const SYSTEM_NAMES = ["rejoin", "rejoin-embedded", "socket.io", "durable-streams", "ws"] as const;
export type SystemName = (typeof SYSTEM_NAMES)[number];

export interface Settings {
  systems: SystemName[];
  /** Of each measured round. */
  seconds: number;
  rounds: number;
  /** The share of the full number of sockets and messages, for a quick trial. */
  scale: number;
  /** Set by a workload that has delay to spare: how long a writer that batches may gather tokens. */
  lingerMs?: number;
  /** The folder in which Rejoin's servers leave their CPU profiles. */
  cpuProf?: string;
}
