import assert from "node:assert/strict";
import type { Change, ClientFrame, ServerFrame } from "@rejoin/protocol";
import type { WebSocket } from "ws";
import type { Listener } from "./system.ts";

// As in the real client, appends are acknowledged only this often, or once there is this much of their text.
const APPEND_ACK_MS = 2000;
const APPEND_ACK_LENGTH = 64 * 1024;

const SUB = "subscriber";

/** Sends the server what the real client would, but checks no schema and keeps only the newest message. */
export function readLightly(socket: WebSocket, conversationId: string, { onText, onLive }: Listener): void {
  const send = (frame: ClientFrame): void => socket.send(JSON.stringify(frame));
  let newest = { id: "", text: "" };
  let position = 0;
  let resumeGrant = "";
  let unacknowledgedLength = 0;
  let ackTimer: NodeJS.Timeout | undefined;
  let ack: "none" | "in flight" | "in flight, and another is due" = "none";

  function acknowledge(): void {
    if (ack !== "none") {
      ack = "in flight, and another is due";
      return;
    }
    clearTimeout(ackTimer);
    [ack, ackTimer, unacknowledgedLength] = ["in flight", undefined, 0];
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
    unacknowledgedLength += added.length;
    onText(added);
  }

  socket.on("open", () => send({ type: "subscribe", sub: SUB, conversationId }));
  socket.on("close", () => assert.fail("The server closed a reader's socket."));
  socket.on("message", (data) => {
    const frame: ServerFrame = JSON.parse(String(data));
    if (frame.type === "changes") {
      assert(frame.from === position, "There is a gap between frames.");
      position = frame.to;
      const changes = frame.changes as Change[];
      for (const change of changes) apply(change);
      const onlyAppends = changes.every(({ type }) => type === "message.append");
      if (!onlyAppends || unacknowledgedLength >= APPEND_ACK_LENGTH) acknowledge();
      else ackTimer ??= setTimeout(acknowledge, APPEND_ACK_MS);
    } else if (frame.type === "acked") {
      const anotherIsDue = ack !== "in flight";
      [ack, resumeGrant] = ["none", frame.resumeGrant];
      if (anotherIsDue) acknowledge();
    } else if (frame.type === "subscribed") {
      [position, resumeGrant] = [frame.cursor, frame.resumeGrant];
      onLive();
    } else if (frame.type === "error") assert.fail(frame.error.message);
  });
}
