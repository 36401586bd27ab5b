import { MAX_MESSAGE_BYTES } from "@rejoin/protocol";
import { append, begin, put, runSql } from "@rejoin/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { MAX_WRITE_BYTES } from "../src/turns/spool.ts";
import { spooledBytes, startCoding } from "./coding-rig.ts";

/** Three turns on one host, each of which has said its number. */
async function startThree(options) {
  const rig = await startCoding({}, options);
  const turns = [];
  for (const n of [0, 1, 2]) {
    const chat = await rig.create();
    const prompt = (await chat.prompt("Go")).say(`${n}`);
    await expect.poll(chat.texts).toEqual(["Go", `${n}`]);
    turns.push({ chat, prompt, key: { conversationId: chat.id, turnId: (await chat.lastTurn()).id } });
  }
  const call = vi.spyOn(rig.host.uplink, "call");
  return {
    rig,
    turns,
    said: () => Promise.all(turns.map(async ({ chat }) => (await chat.texts())[1])),
    /** The writes of each call since the last time. */
    takeCalls: () =>
      call.mock.calls.splice(0).flatMap(([name, input]) => (name === "writeTurns" ? [input.writes] : [])),
    /** Resolves once the host has spooled it. */
    async say(n, text) {
      const before = spooledBytes(rig);
      turns[n].prompt.say(text);
      await expect.poll(() => spooledBytes(rig)).toBeGreaterThan(before + text.length);
    },
  };
}

/** The server gets nothing more from the host until the function that this gives is called. */
function holdFrames({ host }) {
  const held = [];
  const send = vi.spyOn(host.uplink.connection, "send").mockImplementation((frame) => held.push(frame));
  return () => {
    send.mockRestore();
    for (const frame of held) host.uplink.connection.send(frame);
  };
}

test("what many turns say during one call goes in the next, and one that is refused fails no other", async () => {
  const { rig, turns, said, say, takeCalls } = await startThree();
  const release = holdFrames(rig);
  await say(0, "a");
  for (const text of ["b", "c"]) for (const n of [1, 2]) await say(n, text);
  await rig.store.mutate({
    ...turns[1].chat.access,
    needs: { unfinished: true, messages: [(await turns[1].chat.messages())[1].id] },
    apply(changeset) {
      const [{ id }] = changeset.streamingMessages(changeset.leasedTurn());
      changeset.putMessage({ id, status: "complete" }, "driver");
    },
  });
  release();

  await turns[1].chat.until("failed");
  expect(await said()).toEqual(["0a", "1", "2bc"]);
  expect(takeCalls()[1]).toMatchObject([
    { ...turns[1].key, ops: [{ text: "bc" }] },
    { ...turns[2].key, ops: [{ text: "bc" }] },
  ]);
  turns[2].prompt.finish();
  await turns[2].chat.until("completed");
});

test("large writes are not put in one call", async () => {
  const { rig, said, say, takeCalls } = await startThree();
  const release = holdFrames(rig);
  const large = "x".repeat(MAX_WRITE_BYTES * 0.6);
  await say(0, "a");
  for (const n of [1, 2]) await say(n, large);
  release();
  await expect
    .poll(async () => (await said()).map(({ length }) => length))
    .toEqual([2, large.length + 1, large.length + 1]);
  expect(takeCalls().map(({ length }) => length)).toEqual([1, 1, 1]);
});

test("a call for several turns is followed by a pause, and a lone turn never waits", async () => {
  // The clock stands still, so the first words of each were sent with no wait.
  const { rig, said, say, takeCalls } = await startThree({ maxGatherMs: 70 });
  const release = holdFrames(rig);
  for (const n of [0, 1, 2]) await say(n, "a");
  release();
  await expect.poll(() => rig.clock.pending).toContain(10);
  takeCalls();

  for (const text of ["b", "c"]) for (const n of [0, 1]) await say(n, text);
  expect(takeCalls()).toEqual([]);
  rig.clock.advance(10);
  await expect.poll(said).toEqual(["0abc", "1abc", "2a"]);
  expect(takeCalls()).toHaveLength(1);
  // Otherwise its quit would wait for the clock.
  rig.wire.cut();
});

test("the server checks each write by itself, and commits them together", async () => {
  const { rig, turns } = await startThree();
  const [{ first }] = await runSql(rig.url, "select max(n)::int + 1 as first from producers");
  const [a, b, c] = turns.map(({ key }) => ({ ...key, first }));
  const sizes = [];
  onTestFinished(rig.store.events.batchEnded.add(({ size }) => sizes.push(size)));
  const writes = [
    { ...a, ops: [begin("m")] },
    { ...b, ops: [{ type: "nonsense" }] },
    { ...b, turnId: "other", ops: [] },
    { ...c, ops: [put("m", "third")] },
    { ...b, ops: [put("huge", "x".repeat(MAX_MESSAGE_BYTES + 1))] },
  ];
  expect(await rig.host.uplink.call("writeTurns", { writes })).toMatchObject([
    null,
    { code: "invalid_query" },
    { reason: "ended" },
    null,
    { code: "too_large" },
  ]);
  await expect.poll(() => sizes).toEqual([4]);

  await rig.host.uplink.call("writeTurns", { writes: [{ ...a, first: first + 1, ops: [append("m", "first")] }] });
  expect(await Promise.all(turns.map(({ chat }) => chat.texts()))).toEqual([
    ["Go", "0", "first"],
    ["Go", "1"],
    ["Go", "2", "third"],
  ]);
});
