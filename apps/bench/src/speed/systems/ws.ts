import assert from "node:assert/strict";
import { once } from "node:events";
import { WebSocket } from "ws";
import { launchPeer } from "./peer-server.ts";
import type { System } from "./system.ts";

/** The floor: it keeps nothing, and cannot recover. */
export const plainWs: System = {
  launch: () => launchPeer("ws.ts"),

  async openWriter({ url }) {
    const socket = new WebSocket(url.replace("http", "ws"));
    await once(socket, "open");
    return {
      write: (conversationId, { text }) => socket.send(JSON.stringify([conversationId, text])),
      async flush() {
        socket.ping();
        await once(socket, "pong");
      },
    };
  },

  lightReader({ url }, conversationId, { onText, onLive }) {
    new WebSocket(`${url.replace("http", "ws")}/${conversationId}`)
      .on("open", onLive)
      .on("message", (data) => onText(String(data)))
      .on("close", () => assert.fail("The server closed a reader's socket."));
  },
};
