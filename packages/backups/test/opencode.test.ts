import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { failTest, OpencodeDatabase, writeProgram } from "@rejoin/testing";
import { follow, probe } from "@rejoin/transcripts";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { startRig } from "./rig.ts";

const id = "ses_one";
const shownAs = (...prompts) => prompts.flatMap((text) => [text, `Re: ${text}`]);
let rig, database;
beforeEach(async () => {
  rig = await startRig();
  database = new OpencodeDatabase(rig.home);
  onTestFinished(() => database.close());
  database.addSession(id);
  database.chat(id, "one");
});
const existence = async () => (await probe("opencode", id, rig.environment)).existence;

/** What a restore gives to an opencode that refuses it. */
async function handedOver() {
  writeProgram(join(rig.home, "bin"), "opencode", 'cp "$2" "$HOME/given.json"; echo Out of order >&2; exit 1');
  await expect(rig.restore(id)).rejects.toThrow("It said: Out of order");
  const { messages } = JSON.parse(readFileSync(join(rig.home, "given.json"), "utf8"));
  return messages.flatMap(({ parts }) => parts.map(({ text }) => text));
}

test("a session that is followed stays one revision, and each change costs only itself", async () => {
  database.chat(id, "long ".repeat(20_000));
  const stop = new AbortController();
  const following = follow(rig.roots, { ...rig, signal: stop.signal, onError: failTest });
  onTestFinished(() => Promise.resolve(stop.abort()).then(() => following));
  await expect.poll(() => rig.texts(id).catch(() => [])).toHaveLength(4);
  rig.sentBytes();

  const call = (state) => ({ type: "tool", tool: "bash", state: { input: { command: "make" }, ...state } });
  const running = call({ status: "running", metadata: { output: "noise ".repeat(5000) } });
  const [, part] = database.addMessage(id, { role: "assistant" }, running);
  const state = async () => (await rig.messages(id)).at(-1).data?.state;
  await expect.poll(state).toBe("pending");
  database.updatePart(part, call({ status: "completed", output: "No rule.", metadata: { exit: 2 } }));
  await expect.poll(state).toBe("failed");
  expect(rig.calls.filter(({ name }) => name === "readChunk")).toEqual([]);
  expect(rig.sentBytes()).toBeLessThan(1500);
  expect((await rig.transcript(id)).revisions).toHaveLength(1);
});

test("a deleted session is gone, and one in a database that cannot be read is not", async () => {
  database.run("update session set title = cast(x'41ff' as text)");
  await rig.import();
  expect([(await rig.conversation(id)).title, await existence()]).toEqual(["A\uFFFD", "present"]);
  for (const ending of ["", "-wal", "-shm"]) renameSync(database.path + ending, `${rig.home}/aside${ending}`);
  writeFileSync(database.path, "Not a database. ".repeat(100));
  expect((await rig.import()).failed).toEqual([
    { file: database.path, error: expect.stringMatching(/not a database/) },
  ]);
  expect([(await rig.transcript(id)).disk, await existence()]).toEqual(["present", "indeterminate"]);

  for (const ending of ["", "-wal", "-shm"]) renameSync(`${rig.home}/aside${ending}`, database.path + ending);
  database.run("delete from session");
  await rig.import();
  expect([(await rig.transcript(id)).disk, await existence()]).toEqual(["gone", "absent"]);
});

test("what was undone stays in view and is not restored, and what was lost is", async () => {
  const undone = database.chat(id, "undone");
  await rig.import();
  database.run("delete from message where id >= ?", undone);
  database.chat(id, "two");
  await rig.import();
  expect(await rig.transcript(id)).toMatchObject({ disk: "present", revisions: [{ number: 1 }] });

  database.run("delete from message");
  database.chat(id, "3");
  await rig.import();
  expect(await rig.texts(id)).toEqual(expect.arrayContaining(shownAs("one", "undone", "two", "3")));
  expect((await rig.transcript(id)).disk).toBe("replaced");
  expect(await handedOver()).toEqual(shownAs("one", "two", "3"));
});

test("a line that was half sent is finished", async () => {
  database.chat(id, "long ".repeat(120_000));
  rig.intercept = (name, { held }) => (name === "saveFile" && held > 0 ? Promise.reject(new Error("Cut")) : null);
  expect((await rig.import()).failed).toHaveLength(1);
  rig.intercept = () => {};
  await rig.import();
  expect(await rig.texts(id)).toHaveLength(4);
  expect(rig.sentBytes()).toBeLessThan(1_205_000);
});
