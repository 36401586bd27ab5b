import type { SystemName } from "../settings.ts";
import { durableStreams } from "./durable-streams.ts";
import { rejoinOn } from "./rejoin.ts";
import { socketIo } from "./socket-io.ts";
import type { System } from "./system.ts";
import { plainWs } from "./ws.ts";

export const SYSTEMS: Record<SystemName, System> = {
  rejoin: rejoinOn("postgres"),
  "rejoin-embedded": rejoinOn("embedded"),
  "socket.io": socketIo,
  "durable-streams": durableStreams,
  ws: plainWs,
};
