import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { RouteReply } from "@rejoin/protocol";
import { makeScratchFolder, removeFolder, TestServer } from "@rejoin/testing";

/** A fresh server on the embedded database, and a folder for transcripts. */
export async function withServer(work: (server: TestServer, folder: string) => Promise<void>): Promise<void> {
  const folder = makeScratchFolder();
  const server = await TestServer.start();
  try {
    while (!(await server.api("GET", "/hosts")).hosts[0].online) await sleep(100);
    await work(server, folder);
  } finally {
    await server.destroy();
    removeFolder(folder);
  }
}

/** The host reads and watches the files, and the server stores them, so a cost is the sum of the two. */
export async function ofServerAndHost(server: TestServer, measure: (pid: number) => Promise<number>): Promise<number> {
  const { pid, hostPid } = server;
  assert.ok(hostPid, "The server has no host.");
  return (await measure(pid)) + (await measure(hostPid));
}

export async function untilIndexed(server: TestServer): Promise<void> {
  while ((await server.api("GET", "/imports")).unindexed > 0) await sleep(100);
}

export async function untilImported(server: TestServer, files: number): Promise<void> {
  while ((await server.api("GET", "/imports")).importers[0]?.progress !== null) await sleep(100);
  const { projects }: RouteReply<"listProjects"> = await server.api("GET", "/projects");
  assert.equal(
    projects.reduce((sum, { conversations }) => sum + conversations, 0),
    files,
  );
}
