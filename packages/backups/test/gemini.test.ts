import { hash, randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { geminiLines, jsonl, writeTo } from "@rejoin/testing";
import { probe } from "@rejoin/transcripts";
import { beforeEach, expect, test } from "vitest";
import { startRig } from "./rig.ts";

const { metadata, chat, nameOf } = geminiLines;
const id = randomUUID();
const asDocument = (head, messages) => JSON.stringify({ ...head, messages }, null, 2);
const shownAs = (...prompts) => prompts.flatMap((text) => [text, `Re: ${text}`]);
let rig, workspace, path, head;
const write = (name, content) => writeTo(join(rig.home, ".gemini", name), content);
beforeEach(async () => {
  rig = await startRig();
  workspace = join(rig.home, "My App");
  head = metadata(id, workspace);
  path = join(rig.home, ".gemini/tmp/my-app/chats", nameOf(id));
  write("projects.json", JSON.stringify({ projects: { [workspace]: "my-app" } }));
});

test("a session stays one conversation as Gemini CLI copies its folder and turns its document into lines", async () => {
  const messages = chat("one", "two");
  write(`tmp/${hash("sha256", workspace)}/chats/${nameOf(id).slice(0, -1)}`, asDocument(head, messages));
  await rig.import();
  writeTo(path.slice(0, -1), asDocument(head, messages));
  writeTo(path, jsonl(head, ...messages, ...chat("3")));
  await rig.import();
  expect(await rig.texts(id)).toEqual(shownAs("one", "two", "3"));
  expect(await rig.list()).toMatchObject([{ workspace, disk: "present" }]);
  expect((await rig.transcript(id)).places.filter(({ present }) => present)).toHaveLength(1);
  expect(await probe("gemini", id, rig.environment)).toMatchObject({ existence: "present", path });
});

test("it is restored with its subagent to the folder that Gemini CLI will take, and dated so that it is kept", async () => {
  const lines = jsonl({ ...head, lastUpdated: "2020-01-01T00:00:00.000Z" }, ...chat("one"));
  writeTo(path, lines);
  write(
    `tmp/my-app/chats/${id}/child.jsonl`,
    jsonl(metadata("child", workspace, { kind: "subagent" }), ...chat("task")),
  );
  await rig.import();
  rmSync(join(rig.home, ".gemini"), { recursive: true });
  write("tmp/my-app/.project_root", "/another/my-app");
  expect((await probe("gemini", id, rig.environment)).existence).toBe("absent");

  const folder = join(rig.home, ".gemini/tmp/my-app-1");
  const restored = (await rig.restore(id)).map((file) => file.path);
  expect(restored).toEqual([join(folder, "chats", nameOf(id)), join(folder, "chats", id, "child.jsonl")]);
  expect(readFileSync(join(folder, ".project_root"), "utf8")).toBe(workspace);
  const text = readFileSync(restored[0], "utf8");
  expect(text.slice(0, lines.length)).toBe(lines);
  expect(Date.now() - Date.parse(JSON.parse(text.slice(lines.length)).$set.lastUpdated)).toBeLessThan(60_000);
});

test.each([
  ["lines", "new metadata", () => [head]],
  ["lines", "no metadata", () => []],
  ["a document", "new metadata", () => [head]],
])("%s, wiped and begun again with %s, is joined with nothing that would wipe it again", async (form, _, start) => {
  const old = chat("one");
  if (form === "lines") writeTo(path, jsonl(head, ...old));
  else writeTo(path.slice(0, -1), asDocument(head, old));
  await rig.import();
  const wipes = [{ $rewindTo: "unknown" }, { $patch: { removeIds: [old[0].id] } }];
  writeTo(path, jsonl(...start(), { $set: { messages: chat("two") } }, ...wipes));
  await rig.import();
  expect(await rig.texts(id)).toEqual(expect.arrayContaining(shownAs("one", "two")));
  expect((await rig.transcript(id)).disk).toBe("replaced");

  const [joined] = await rig.restore(id, { replace: true });
  const text = readFileSync(joined.path, "utf8");
  const records = text.trim().split("\n").map(JSON.parse);
  expect(records.filter((record) => record.id).map(({ content }) => content[0].text ?? content)).toEqual(
    shownAs("one", "two"),
  );
  expect(text).not.toMatch(/\$rewindTo|\$set":\{"messages|removeIds":\["/);
  expect(existsSync(path)).toBe(form === "lines");
  await rig.import();
  expect([await rig.texts(id), (await rig.transcript(id)).disk]).toEqual([shownAs("one", "two"), "present"]);
});
