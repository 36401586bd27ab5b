import assert from "node:assert/strict";
import { io } from "socket.io-client";
import { WebSocket } from "ws";
import { launchPeer } from "./peer-server.ts";
import type { System } from "./system.ts";

const OPTIONS = { transports: ["websocket"], forceNew: true };
const PACKET = { open: "0", ping: "2", pong: "3", connect: "40", event: "42" };

export const socketIo: System = {
  launch: () => launchPeer("socket-io.ts"),

  async openWriter({ url }) {
    const socket = io(url, OPTIONS);
    const flush = (): Promise<void> => socket.emitWithAck("flush");
    await flush();
    // No acknowledgement is asked for each token, since that would only add to the server's work.
    return { write: (conversationId, { text }) => socket.emit("token", conversationId, text), flush };
  },

  lightReader({ url }, conversationId, { onText, onLive }) {
    const socket = new WebSocket(`${url.replace("http", "ws")}/socket.io/?EIO=4&transport=websocket`);
    socket.on("close", () => assert.fail("The server closed a reader's socket."));
    socket.on("message", (data) => {
      const packet = String(data);
      if (packet.startsWith(PACKET.event)) onText(JSON.parse(packet.slice(PACKET.event.length))[1]);
      else if (packet.startsWith(PACKET.connect)) onLive();
      else if (packet.startsWith(PACKET.open)) socket.send(PACKET.connect + JSON.stringify({ conversationId }));
      else if (packet === PACKET.ping) socket.send(PACKET.pong);
    });
  },

  realClient({ url }, conversationId, { onText, onLive }) {
    io(url, { ...OPTIONS, auth: { conversationId } })
      .on("connect", onLive)
      .on("token", onText);
  },
};
