import { WebSocket } from "ws";
import { browserPlatform } from "./browser-platform.ts";
import type { Platform } from "./platform.ts";

/** For Node 20, which has no `WebSocket`. Later versions need no platform. */
export const nodePlatform: Platform = {
  ...browserPlatform,
  openSocket: (url, subprotocols) => new WebSocket(url, subprotocols),
};
