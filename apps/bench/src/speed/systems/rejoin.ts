import assert from "node:assert/strict";
import { once } from "node:events";
import { RejoinClient, type Snapshot } from "@rejoin/client";
import { nodePlatform } from "@rejoin/client/node";
import type { ClientFrame, Op, ServerFrame } from "@rejoin/protocol";
import { append, begin, finish } from "@rejoin/testing";
import { WebSocket } from "ws";
import { until } from "../../until.ts";
import { readLightly } from "./rejoin-light-reader.ts";
import { type Database, launchRejoin } from "./rejoin-server.ts";
import type { Address, Listener, System, Writer } from "./system.ts";

const FLUSH_PATIENCE_MS = 60_000;

function openSocket({ url, token }: Address): WebSocket {
  return new WebSocket(`${url.replace("http", "ws")}/ws`, { headers: { authorization: `Bearer ${token}` } });
}

async function openWrites(
  address: Address,
  { onWritten, onFailure }: { onWritten(id: string): void; onFailure(error: Error): void },
): Promise<{ send(conversationId: string, ops: Op[]): string }> {
  const socket = openSocket(address);
  const lastNumbers = new Map<string, number>();
  let lastId = 0;
  socket.on("close", () => onFailure(new Error("The server closed the writer's socket.")));
  socket.on("message", (data) => {
    const frame: ServerFrame = JSON.parse(String(data));
    if (frame.type === "written") onWritten(frame.id);
    else if (frame.type === "error") onFailure(new Error(`A write was refused: ${frame.error.message}`));
  });
  await once(socket, "open");
  return {
    send(conversationId, ops) {
      const n = (lastNumbers.get(conversationId) ?? 0) + 1;
      lastNumbers.set(conversationId, n);
      const frame: ClientFrame = {
        type: "write",
        id: `${++lastId}`,
        conversationId,
        ops,
        producer: { id: "bench", n },
      };
      socket.send(JSON.stringify(frame));
      return frame.id;
    },
  };
}

async function openWriter(address: Address): Promise<Writer> {
  let unanswered = 0;
  let failure: Error | undefined;
  const writes = await openWrites(address, {
    onWritten: () => unanswered--,
    onFailure(error) {
      failure ??= error;
    },
  });
  return {
    write(conversationId, { text, messageId, beginsMessage, endsMessage }) {
      const ops = [append(messageId, text)];
      if (beginsMessage) ops.unshift(begin(messageId));
      if (endsMessage) ops.push(finish(messageId));
      writes.send(conversationId, ops);
      unanswered++;
    },
    async flush() {
      await until(() => unanswered === 0 || failure !== undefined, FLUSH_PATIENCE_MS);
      assert.ifError(failure);
      assert.equal(unanswered, 0, `${unanswered} writes were not answered.`);
    },
  };
}

/** Gives a function that sends a write, and resolves once that is committed. */
export async function openAwaitedWriter(
  address: Address,
): Promise<(conversationId: string, ops: Op[]) => Promise<void>> {
  const waiting = new Map<string, { resolve(): void; reject(error: Error): void }>();
  const writes = await openWrites(address, {
    onWritten(id) {
      waiting.get(id)?.resolve();
      waiting.delete(id);
    },
    onFailure(error) {
      for (const { reject } of waiting.values()) reject(error);
    },
  });
  return (conversationId, ops) =>
    new Promise((resolve, reject) => waiting.set(writes.send(conversationId, ops), { resolve, reject }));
}

function realClient(address: Address, conversationId: string, { onText, onLive }: Listener): void {
  let held: Snapshot | undefined;
  let shown = "";
  const client = new RejoinClient({
    ...address,
    platform: nodePlatform,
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
