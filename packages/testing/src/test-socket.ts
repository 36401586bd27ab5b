import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Change, ServerFrame } from "@rejoin/protocol";
import { WebSocket } from "ws";
import { Inbox } from "./inbox.ts";

/** A client that speaks the protocol frame by frame. */
export class TestSocket {
  readonly frames = new Inbox<ServerFrame>();
  readonly ws: WebSocket;
  /** Resolves with the close code. */
  readonly closed: Promise<number>;

  static async open(
    origin: string,
    headers: Record<string, string> = {},
    protocols: string[] = [],
  ): Promise<TestSocket> {
    const socket = new TestSocket(new WebSocket(`${origin.replace("http", "ws")}/ws`, protocols, { headers }));
    await once(socket.ws, "open");
    return socket;
  }

  private constructor(ws: WebSocket) {
    this.ws = ws.on("message", (data) => this.frames.push(JSON.parse(String(data)))).on("error", () => {});
    this.closed = new Promise((resolve) => ws.on("close", resolve));
  }

  send(frame: object): void {
    this.ws.send(JSON.stringify(frame));
  }

  /** The first frame of one of these types for a subscription, or for a write. */
  take<Type extends ServerFrame["type"]>(label: string | undefined, ...types: Type[]): Promise<ServerFrame<Type>> {
    return this.frames.take((frame) => {
      const { sub, id } = frame as { sub?: string; id?: string };
      return (sub ?? id) === label && types.includes(frame.type as Type);
    }) as Promise<ServerFrame<Type>>;
  }

  subscribe(conversationId: string, fields: { sub?: string } = {}): Promise<ServerFrame<"subscribed" | "error">> {
    const { sub = randomUUID() } = fields;
    this.send({ type: "subscribe", conversationId, ...fields, sub });
    return this.take(sub, "subscribed", "error");
  }

  ack(sub: string, seq: number, resumeGrant: string): Promise<ServerFrame<"acked" | "error">> {
    this.send({ type: "ack", sub, seq, resumeGrant });
    return this.take(sub, "acked", "error");
  }

  /** Also a barrier: whatever the server sent before it has arrived. */
  async ping(): Promise<Record<string, number>> {
    const { items } = this.frames;
    items.splice(0, items.length, ...items.filter(({ type }) => type !== "heads"));
    this.send({ type: "ping" });
    return (await this.take(undefined, "heads")).heads;
  }

  /** The changes in `(from, to]`, which must come in unbroken frames. With a grant, each frame is acknowledged. */
  async changes(sub: string, from: number, to: number, resumeGrant?: string): Promise<Change[]> {
    const changes: Change[] = [];
    for (let at = from; at < to; ) {
      const frame = await this.take(sub, "changes");
      if (frame.from !== at) throw new Error(`Expected a frame from ${at}, and got one from ${frame.from}.`);
      changes.push(...(frame.changes as Change[]));
      at = frame.to;
      if (resumeGrant) this.send({ type: "ack", sub, seq: at, resumeGrant });
    }
    return changes;
  }
}

/** The simplest reader there is: each message's text, by id. */
export function replay(changes: Change[], view = new Map<string, string>()): Map<string, string> {
  for (const change of changes) {
    if (change.type === "message.put") view.set(change.message.id, change.message.text);
    if (change.type === "message.delete") view.delete(change.id);
    if (change.type !== "message.append") continue;
    const held = view.get(change.id);
    if (held === undefined || change.offset > held.length) throw new Error(`An append to ${change.id} leaves a gap.`);
    view.set(change.id, held.slice(0, change.offset) + change.text);
  }
  return view;
}
