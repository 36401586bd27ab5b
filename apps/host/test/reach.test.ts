import { join } from "node:path";
import { ClaudeLines, makeScratchFolder, put, removeFolder, writeTo } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { startCoding } from "./coding-rig.ts";
import { startHost } from "./pair.ts";

async function addLaptop(rig) {
  const home = makeScratchFolder();
  const { id } = await rig.hosts.pairings.pair((await rig.hosts.pairings.add("laptop")).token, "host.laptop");
  const laptop = await startHost(rig, { id, clock: rig.clock, environment: { home, env: { PATH: rig.bin } } });
  onTestFinished(() => laptop.quit().then(() => removeFolder(home)));
  return { ...laptop, call: (name, input) => laptop.host.uplink.call(name, input) };
}

test("a paired host can neither read nor write another machine's conversation or transcript", async () => {
  const rig = await startCoding();
  const laptop = await addLaptop(rig);
  const chat = await rig.create();
  await chat.prompt("Secret");
  const turn = { conversationId: chat.id, turnId: (await chat.lastTurn()).id };
  const lines = new ClaudeLines();
  const dir = join(rig.home, ".claude/projects");
  writeTo(join(dir, "-app", `${lines.id}.jsonl`), lines.chat("Secret"));
  await rig.import();
  const file = { agent: "claude", sourceId: lines.id, sidecar: null };
  const nothingKnown = {
    sessionId: null,
    parentSourceId: null,
    workspace: null,
    branch: null,
    project: null,
    title: null,
  };
  const fork = { ...nothingKnown, base: { sourceId: lines.id, bytes: 100 }, path: "f.jsonl", ownPath: "f.jsonl" };

  for (const [name, input, code] of [
    ["beginTurn", { ...turn, now: 0 }, "conflict"],
    ["noteDelivery", { ...turn, sessionId: "s" }, "conflict"],
    ...["readSession", "trustFolder", "discardBackup", "abandonSession", "listOwnSessions"].map((one) => [
      one,
      turn,
      "forbidden",
    ]),
    ["readAttachment", { ...turn, attachmentId: "a", part: 0 }, "forbidden"],
    ["getTranscript", { id: lines.id }, "forbidden"],
    ["planRestore", { id: lines.id }, "forbidden"],
    ["listDigests", { file }, "forbidden"],
    ["readChunk", { file, revision: 1, offset: 0 }, "forbidden"],
    ["saveFile", { file, revision: 2, held: 0 }, "forbidden"],
    ["saveFile", { file: { ...file, sourceId: "fork" }, source: fork, revision: 1, held: 0 }, "forbidden"],
  ]) {
    await expect(laptop.call(name, input), name).rejects.toMatchObject({ code });
  }
  const writes = [{ ...turn, first: 1, ops: [put("m", "x")] }];
  expect(await laptop.call("writeTurns", { writes })).toMatchObject([{ code: "conflict" }]);
  expect((await laptop.call("listKnownFiles", { agent: "claude", dir })).files).toEqual([]);
  await laptop.call("markGone", { host: "desk", root: dir, paths: [`-app/${lines.id}.jsonl`] });
  expect((await rig.backups.describe(lines.id)).disk).toBe("present");
});

test("a folder that is trusted on one machine is asked about on another", async () => {
  const rig = await startCoding();
  const { row } = await addLaptop(rig);
  const { id } = await rig.store.createConversation("owner", {
    agent: "claude",
    workspace: rig.workspace,
    hostId: row.id,
  });
  const chat = rig.open(id);
  await chat.send("Go");
  expect([(await chat.permission()).data.title, rig.agent.processes]).toEqual([`Do you trust ${rig.workspace}?`, []]);
});

test("the demo and the model run on the server's own host, wherever their conversation is placed", async () => {
  const rig = await startCoding();
  const { row } = await addLaptop(rig);
  const { id } = await rig.store.createConversation("owner", { agent: "demo", hostId: row.id });
  await rig.queue.prompt({ conversationId: id, userId: "owner" }, { id: "p", text: "Go" });
  expect(await rig.open(id).turns()).toMatchObject([{ status: "running", host: "desk" }]);
});
