/** `rejoin` and `rejoin-host` are on PostgreSQL, and are the ones that the targets apply to. */
export const SYSTEM_NAMES = [
  "rejoin",
  "rejoin-embedded",
  "rejoin-host",
  "rejoin-host-embedded",
  "socket.io",
  "durable-streams",
  "resumable-stream",
  "ws",
] as const;
export type SystemName = (typeof SYSTEM_NAMES)[number];

const ONLY_IN: Partial<Record<SystemName, string[]>> = {
  "rejoin-host": ["streams"],
  "rejoin-host-embedded": ["streams"],
  "resumable-stream": ["streams", "catch-up"],
};

export function takesPartIn(benchmark: string, system: SystemName): boolean {
  return ONLY_IN[system]?.includes(benchmark) ?? true;
}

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
