import type { SystemName } from "../settings.ts";
import { durableStreams } from "./durable-streams.ts";
import { rejoinOn } from "./rejoin.ts";
import { rejoinThroughHostOn } from "./rejoin-host.ts";
import { resumableStream } from "./resumable-stream.ts";
import { socketIo } from "./socket-io.ts";
import type { System } from "./system.ts";
import { plainWs } from "./ws.ts";

export const SYSTEMS: Record<SystemName, System> = {
  rejoin: rejoinOn("postgres"),
  "rejoin-embedded": rejoinOn("embedded"),
  "rejoin-host": rejoinThroughHostOn("postgres"),
  "rejoin-host-embedded": rejoinThroughHostOn("embedded"),
  "socket.io": socketIo,
  "durable-streams": durableStreams,
  "resumable-stream": resumableStream,
  ws: plainWs,
};
