import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { endChild, findRedis, freePort, makeScratchFolder, removeFolder, untilPrinted } from "@rejoin/testing";
import { WebSocket } from "ws";
import { cpuMsOfFamily } from "../cpu.ts";
import { launchPeer } from "./peer-server.ts";
import type { Server, System } from "./system.ts";

const DATA_FIELD = "data: ";
const RETRY_MS = 250;

/** With a Redis of its own, on default settings. */
async function launch(): Promise<Server> {
  const home = makeScratchFolder();
  const port = await freePort();
  const redis = spawn(findRedis() ?? "", ["--bind", "127.0.0.1", "--port", `${port}`], { cwd: home, env: {} });
  const endRedis = async (): Promise<void> => {
    await endChild(redis, "SIGKILL");
    removeFolder(home);
  };
  try {
    await untilPrinted(redis, /Ready to accept connections/);
    const server = await launchPeer("resumable-stream.ts", { REDIS_URL: `redis://127.0.0.1:${port}` });
    return {
      ...server,
      cpuMs: () => ({ ...server.cpuMs(), database: cpuMsOfFamily(redis.pid ?? Number.NaN) }),
      destroy: () => server.destroy().finally(endRedis),
    };
  } catch (error) {
    await endRedis();
    throw error;
  }
}

/** Takes a response's text, however it is cut, and passes on that of each chunk's whole events together. */
function eventReader(onText: (text: string) => void): (chunk: string) => void {
  let unfinished = "";
  return (chunk) => {
    const events = (unfinished + chunk).split("\n\n");
    unfinished = events.pop() ?? "";
    onText(events.map((event) => event.slice(DATA_FIELD.length)).join(""));
  };
}

export const resumableStream: System = {
  launch,

  async openWriter({ url }) {
    const socket = new WebSocket(url.replace("http", "ws"));
    await once(socket, "open");
    socket.on("close", () => assert.fail("The server closed the writer's socket."));
    return {
      write: (conversationId, { text }) => socket.send(JSON.stringify([conversationId, text])),
      async flush() {
        socket.send("[]");
        await once(socket, "message");
      },
    };
  },

  lightReader({ url }, conversationId, { onText, onLive }) {
    get(`${url}/${conversationId}`, { agent: false }, (response) => {
      assert.equal(response.statusCode, 200);
      onLive();
      response.on("close", () => assert.fail("The server closed a reader's stream."));
      response.setEncoding("utf8").on("data", eventReader(onText));
    });
  },

  /** The library has no client. This one asks for the rest with `resumeAt`, as its guide's routes expect. */
  async realClient({ url }, conversationId, { onText, onLive }) {
    const read = eventReader(onText);
    for (let resumeAt = 0; ; await sleep(RETRY_MS)) {
      const response = await fetch(`${url}/${conversationId}?resumeAt=${resumeAt}`).catch(() => null);
      if (!response?.body) continue;
      assert.equal(response.status, 200);
      onLive();
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      const next = async (): Promise<string | undefined> => (await reader.read().catch(() => null))?.value;
      for (let chunk = await next(); chunk !== undefined; chunk = await next()) {
        resumeAt += chunk.length;
        read(chunk);
      }
    }
  },
};
