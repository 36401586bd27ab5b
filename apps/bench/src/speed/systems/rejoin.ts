import assert from "node:assert/strict";
import { once } from "node:events";
import { type Platform, RejoinClient, type Snapshot } from "@rejoin/client";
import { type ClientFrame, type ServerFrame, systemClock } from "@rejoin/protocol";
import { append, begin, finish } from "@rejoin/testing";
import { WebSocket } from "ws";
import { until } from "../until.ts";
import { readLightly } from "./rejoin-light-reader.ts";
import { type Database, launchRejoin } from "./rejoin-server.ts";
import type { Address, Listener, System, Writer } from "./system.ts";

const FLUSH_PATIENCE_MS = 60_000;

const NODE_PLATFORM: Platform = {
  clock: systemClock,
  random: Math.random,
  openSocket: (url, subprotocols) => new WebSocket(url, subprotocols),
  watchWakes: () => () => {},
};

function openSocket({ url, token }: Address): WebSocket {
  return new WebSocket(`${url.replace("http", "ws")}/ws`, { headers: { authorization: `Bearer ${token}` } });
}

async function openWriter(address: Address): Promise<Writer> {
  const socket = openSocket(address);
  const lastNumbers = new Map<string, number>();
  let [sent, written] = [0, 0];
  socket.on("message", (data) => {
    const frame: ServerFrame = JSON.parse(String(data));
    if (frame.type === "error") throw new Error(`A write was refused: ${frame.error.message}`);
    if (frame.type === "written") written++;
  });
  await once(socket, "open");
  return {
    write(conversationId, { text, messageId, beginsMessage, endsMessage }) {
      const n = (lastNumbers.get(conversationId) ?? 0) + 1;
      lastNumbers.set(conversationId, n);
      const ops = [append(messageId, text)];
      if (beginsMessage) ops.unshift(begin(messageId));
      if (endsMessage) ops.push(finish(messageId));
      const frame: ClientFrame = { type: "write", id: `${++sent}`, conversationId, ops, producer: { id: "bench", n } };
      socket.send(JSON.stringify(frame));
    },
    async flush() {
      await until(() => written >= sent, FLUSH_PATIENCE_MS);
      assert.equal(written, sent, `${sent} writes were sent, and ${written} answered.`);
    },
  };
}

function realClient(address: Address, conversationId: string, { onText, onLive }: Listener): void {
  let held: Snapshot | undefined;
  let shown = "";
  const client = new RejoinClient({
    ...address,
    platform: NODE_PLATFORM,
    outbox: { load: async () => [], put: async () => {}, remove: async () => {} },
    snapshots: {
      get: () => held,
      delete: () => assert.fail("The client let go of its conversation."),
      set(_id, snapshot) {
        held = snapshot;
        const whole = snapshot.messages.rows.map(({ text }) => text).join("");
        assert(whole.startsWith(shown), "Text that the client had shown has changed.");
        if (whole !== shown) onText(whole.slice(shown.length));
        shown = whole;
      },
    },
  });
  const conversation = client.conversation(conversationId);
  conversation.changed.add(() => conversation.status.phase === "live" && onLive());
  client.start();
  client.view(conversationId);
}

export function rejoinOn(database: Database): System {
  return {
    launch: (settings) => launchRejoin(database, settings),
    openWriter,
    lightReader: (address, conversationId, listener) => readLightly(openSocket(address), conversationId, listener),
    realClient,
  };
}
