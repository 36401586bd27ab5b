import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";

const LINES = Array.from({ length: 99 }, (_, index) => `line ${index + 1}\n`).join("");

test("a diff says what happens to the file, and where", async () => {
  const rig = await startCoding();
  const at = (name) => join(rig.workspace, name);
  for (const name of ["edited", "overwritten", "deleted", "old name"]) writeFileSync(at(name), LINES);
  const chat = await rig.create();
  const prompt = await chat.prompt("Go");
  const diff = (name, oldText, newText, kind) => ({ type: "diff", path: at(name), oldText, newText, _meta: { kind } });
  const content = [
    diff("edited", "line 50\n", "fifty\n"),
    diff("edited", "line", "row"),
    diff("overwritten", null, "new\n"),
    diff("deleted", LINES, "", "delete"),
    diff("new name", "", "", "update"),
    diff("created", "", "new\n", "add"),
  ];
  const locations = ["edited", "overwritten", "deleted", "old name", "created"].map((name) => ({ path: at(name) }));
  prompt.update({ sessionUpdate: "tool_call", toolCallId: "c", title: "Edit", content });
  prompt.ask({ toolCallId: "c", locations });
  const { id } = await chat.permission();
  const diffs = async () => (await chat.messages()).filter(({ kind }) => kind === "diff").map(({ data }) => data);
  const expected = [
    { path: at("edited"), oldText: "line 50\n", newText: "fifty\n", excerpt: true, firstLine: 50 },
    { path: at("edited"), oldText: "line", newText: "row", excerpt: true },
    { path: at("overwritten"), oldText: LINES, newText: "new\n" },
    { path: at("deleted"), oldText: LINES, newText: null },
    { path: at("new name"), oldText: "", newText: "", excerpt: true, oldPath: at("old name") },
    { path: at("created"), oldText: null, newText: "new\n" },
  ].map((data) => ({ ...data, callId: "c" }));
  expect(await diffs()).toEqual(expected);

  await rig.queue.answerPermission(chat.access, id, { optionId: "yes" });
  writeFileSync(at("edited"), LINES.replace("line 50", "fifty").replaceAll("line", "row"));
  for (const name of ["overwritten", "created"]) writeFileSync(at(name), "new\n");
  prompt.update({ sessionUpdate: "tool_call_update", toolCallId: "c", status: "completed" }).finish();
  await chat.until("completed");
  expect(await diffs()).toEqual(expected);
});
