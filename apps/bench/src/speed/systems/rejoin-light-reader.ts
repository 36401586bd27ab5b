import assert from "node:assert/strict";
import type { Change, ClientFrame, ServerFrame } from "@rejoin/protocol";
import type { WebSocket } from "ws";
import type { Listener } from "./system.ts";

/** As in the real client, appends alone are acknowledged only this often, or once there is this much of their text. */
const LAZY_ACK = { ms: 2000, length: 64 * 1024 };

const SUB = "subscriber";

/** Sends the server what the real client would, but checks no schema and keeps only the newest message. */
export function readLightly(socket: WebSocket, conversationId: string, { onText, onLive }: Listener): void {
  const send = (frame: ClientFrame): void => socket.send(JSON.stringify(frame));
  let newest = { id: "", text: "" };
  let position = 0;
  let resumeGrant = "";
  const ack = { position: 0, isInFlight: false, dueAt: 0, credit: 0 };

  function acknowledgeIfDue(): void {
    if (ack.isInFlight || position === ack.position || (ack.credit > 0 && performance.now() < ack.dueAt)) return;
    Object.assign(ack, { position, isInFlight: true, dueAt: performance.now() + LAZY_ACK.ms, credit: LAZY_ACK.length });
    send({ type: "ack", sub: SUB, seq: position, resumeGrant });
  }

  function apply(change: Change): void {
    let added = "";
    if (change.type === "message.append") {
      assert(change.id === newest.id && change.offset <= newest.text.length, "An append does not fit.");
      added = change.text.slice(newest.text.length - change.offset);
    } else if (change.type === "message.put") {
      if (change.message.id !== newest.id) newest = { id: change.message.id, text: "" };
      assert(change.message.text.startsWith(newest.text), "A message's text has changed.");
      added = change.message.text.slice(newest.text.length);
    }
    newest.text += added;
    ack.credit -= change.type === "message.append" ? change.text.length : LAZY_ACK.length;
    onText(added);
  }

  socket.on("open", () => send({ type: "subscribe", sub: SUB, conversationId }));
  socket.on("close", () => assert.fail("The server closed a reader's socket."));
  socket.on("message", (data) => {
    const frame: ServerFrame = JSON.parse(String(data));
    if (frame.type === "changes") {
      assert(frame.from === position, "There is a gap between frames.");
      position = frame.to;
      for (const change of frame.changes) apply(change as Change);
    } else if (frame.type === "acked") {
      [ack.isInFlight, resumeGrant] = [false, frame.resumeGrant];
    } else if (frame.type === "heads") {
      ack.credit = 0;
    } else if (frame.type === "subscribed") {
      [position, ack.position, resumeGrant] = [frame.cursor, frame.cursor, frame.resumeGrant];
      onLive();
    } else if (frame.type === "error") assert.fail(frame.error.message);
    acknowledgeIfDue();
  });
}
