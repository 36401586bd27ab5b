import { once } from "node:events";
import { request } from "node:http";
import { ClientFrame, Op, PaneFrame, ServerFrame, ViewerFrame } from "@rejoin/protocol";
import { Inbox, put, replay, TestViewer } from "@rejoin/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import * as z from "zod";
import { asText, nearly, runs } from "./arbitraries.ts";
import { bearer, shareServer } from "./edge-rig.ts";

const rig = shareServer();

async function openPane() {
  const id = await rig.server.create({ workspace: rig.server.home });
  return (await rig.server.api("POST", `/conversations/${id}/panes`, { pane: "main" })).pane.id;
}

test("damaged frames get errors, leave their socket working, and store only what a reader is told", async () => {
  const id = await rig.newConversation();
  const reader = await rig.openSocket();
  const { sub, cursor, resumeGrant } = await reader.subscribe(id);
  const textsNow = async () => new Map((await rig.server.messages(id)).map((message) => [message.id, message.text]));
  const view = await textsNow();
  const known = {
    conversationId: [id, id, id, rig.bystanderId],
    id: ["m1", "m2", "live", "new", "t1"],
    sub: ["a", "b", sub],
    resumeGrant: [resumeGrant],
    seq: [cursor],
    ops: z.array(Op),
  };
  // Few whole frames are sound enough to reach the store, so half have only their op in doubt.
  const writes = nearly(Op, known).map((op) => ({ type: "write", id: "w", conversationId: id, ops: [op] }));
  const frames = fc.oneof(nearly(ClientFrame, known), writes);

  const socket = await rig.openSocket();
  const scratchId = await rig.server.create();
  await fc.assert(
    fc.asyncProperty(fc.array(asText(frames), { maxLength: 20 }), async (texts) => {
      for (const text of texts) socket.ws.send(text);
      socket.send({ type: "write", id: "barrier", conversationId: scratchId, ops: [put("m", "")] });
      expect(await socket.take("barrier", "written", "error")).toMatchObject({ type: "written" });
      for (const frame of socket.frames.items.splice(0)) {
        expect(ServerFrame.parse(frame).error?.code).not.toBe("upstream_failure");
      }
    }),
    runs(300),
  );

  const { head } = (await rig.server.api("GET", `/conversations/${id}`)).conversation;
  expect(head).toBeGreaterThan(cursor);
  expect(replay(await reader.changes(sub, cursor, head, resumeGrant), view)).toEqual(await textsNow());
});

test("damaged frames on a pane's socket end that viewer at worst", async () => {
  const paneId = await openPane();
  const other = await TestViewer.open(rig.server, paneId);
  const frames = nearly(ViewerFrame, { data: ["q", "\x1b[", "\x1b]0;", "\x1b[99999999999;0H", "\ud800", "\0"] });
  const url = `${rig.server.url.replace("http", "ws")}/ws/panes/${paneId}`;

  await fc.assert(
    fc.asyncProperty(fc.array(asText(frames), { maxLength: 8 }), async (texts) => {
      const ws = new WebSocket(url, { headers: bearer(rig.server.token) });
      const received = new Inbox();
      ws.on("message", (data) => received.push(PaneFrame.parse(JSON.parse(String(data)))));
      await once(ws, "open");
      for (const text of [...texts, "not JSON"]) ws.send(text);
      expect((await received.take(({ type }) => type === "ended")).error).toMatch(/^frame|JSON/);
      ws.terminate();
    }),
    runs(100),
  );
  other.type("\rstill here\r");
  await other.shows(/still here/);
  other.close();
});

test("bytes that are no websocket frame close only their own socket", async () => {
  const paths = fc.constantFrom("/ws", `/ws/panes/${await openPane()}`);
  const headers = {
    ...bearer(rig.server.token),
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": Buffer.alloc(16).toString("base64"),
  };
  const maskedText = (payload) => Buffer.from([0x81, 0x80 + payload.length, 0, 0, 0, 0, ...payload]);
  const bytes = fc.oneof(fc.uint8Array({ maxLength: 200 }), fc.uint8Array({ maxLength: 100 }).map(maskedText));
  await fc.assert(
    fc.asyncProperty(paths, bytes, async (path, sent) => {
      const [, connection] = await once(request(`${rig.server.url}${path}`, { headers }).end(), "upgrade");
      const closed = new Promise((resolve) => connection.on("close", resolve).on("error", () => {}));
      connection.resume().end(sent);
      await closed;
    }),
    runs(150),
  );
});
