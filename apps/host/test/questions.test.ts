import { expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";

const titled = (...values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));
const SCHEMA = {
  type: "object",
  required: ["db"],
  properties: {
    db: { type: "string", title: "Database", oneOf: titled("pg", "lite") },
    extras: { type: "array", items: { anyOf: titled("logs", "cache") } },
    port: { type: "integer", default: 5432, minimum: 1024 },
    note: { type: "string", title: "Other" },
  },
};

async function startAsked() {
  const rig = await startCoding();
  const chat = await rig.create();
  return { rig, chat, prompt: await chat.prompt("Set it up") };
}

test("a form is stored, takes only an answer that fits, and the first answer reaches an agent that was away", async () => {
  const { rig, chat, prompt } = await startAsked();
  const reply = prompt.askByForm("Which database?", SCHEMA);
  const { id, data } = await chat.permission();
  expect(data.fields).toMatchObject([
    { id: "db", label: "Database", required: true, choices: [{ value: "pg", label: "PG" }, { value: "lite" }] },
    { type: "list", choices: [{ value: "logs" }, { value: "cache" }] },
    { type: "integer", default: 5432, minimum: 1024 },
    { type: "text", label: "Other" },
  ]);

  rig.wire.cut();
  const answer = (values) =>
    rig.queue.answerPermission(chat.access, id, { optionId: "accept", values }).catch(({ code }) => code);
  for (const unfit of [{}, { db: "mongo" }, { db: "pg", port: 1500.5 }, { db: "pg", port: 5 }, { db: "pg", other: "" }])
    expect(await answer(unfit)).toBe("invalid_query");
  const content = { db: "pg", extras: ["cache"], port: 5432 };
  expect([await answer(content), await answer(content), await answer({ db: "lite" })]).toEqual([
    undefined,
    undefined,
    "conflict",
  ]);
  await rig.wire.mend();
  expect(await reply).toEqual({ action: "accept", content });
});

test("a form can be skipped, Stop withdraws it, and one that asks for a secret is declined", async () => {
  const { rig, chat, prompt } = await startAsked();
  const skipped = prompt.askByForm("Which database?", SCHEMA);
  const { id, turnId } = await chat.permission();
  await rig.queue.answerPermission(chat.access, id, { optionId: "decline" });
  expect(await skipped).toEqual({ action: "decline" });

  const properties = { key: { type: "string", _meta: { codex: { isSecret: true } } } };
  expect(await prompt.askByForm("Your key?", { type: "object", properties })).toEqual({ action: "decline" });
  const withdrawn = prompt.askByForm("And now?", SCHEMA);
  await expect.poll(chat.permission).toMatchObject({ data: { title: "And now?" } });
  expect(await chat.texts()).toContainEqual(expect.stringContaining("asks for a secret"));
  await rig.queue.cancel(chat.access, turnId);
  expect(await withdrawn).toEqual({ action: "cancel" });
});

test("a plan to approve has its text, though the request leaves that out", async () => {
  const { chat, prompt } = await startAsked();
  const call = { toolCallId: "c", title: "Approve Plan", kind: "switch_mode" };
  prompt.update({ sessionUpdate: "tool_call", ...call, rawInput: { plan: "# Plan" } });
  void prompt.ask({ ...call, rawInput: {}, content: [] }).catch(() => {});
  expect(await chat.permission()).toMatchObject({ text: "# Plan", data: { isPlan: true } });
});
