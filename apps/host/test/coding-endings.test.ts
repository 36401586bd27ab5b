import { RequestError } from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";

const chunk = (sessionUpdate, text, more) => ({ sessionUpdate, content: { type: "text", text }, ...more });
const codexStatus = (type) => ({ sessionUpdate: "session_info_update", _meta: { codex: { threadStatus: { type } } } });
const geminiRetry = (prompt, text) =>
  prompt
    .update(chunk("agent_thought_chunk", "Retrying", { _meta: { retry: true } }))
    .update(chunk("agent_message_chunk", text, { _meta: { retry: true, reset: true } }));
const said = async (chat) => (await chat.messages()).filter(({ kind }) => kind === "text").map(({ text }) => text);

test.for([
  ["gives up", "cancelled", /stopped/, (prompt) => prompt.finish("cancelled")],
  ["reaches a limit", "interrupted", /length limit/, (prompt) => prompt.finish("max_tokens")],
  ["is refused by its model", "failed", /declined/, (prompt) => prompt.finish("refusal")],
  [
    "marks a provider's error as Codex does",
    "failed",
    /said: High demand\.$/,
    (prompt) => prompt.update(codexStatus("systemError")).say("High demand.\n\n").finish(),
  ],
  [
    "says its error and then fails with it, as Claude Code does",
    "failed",
    /said: API Error: 500 Out of order\.$/,
    (prompt) =>
      prompt
        .update(chunk("agent_message_chunk", "API Error: 500 Out of order.", { messageId: "m2" }))
        .fail(RequestError.internalError({}, "API Error: 500 Out of order.")),
  ],
  ["retries in vain as Gemini CLI does", "failed", /broke off/, (prompt) => geminiRetry(prompt, "Half").finish()],
])("an agent that %s ends its turn as %s, and holds the queue", async ([, status, cause, end]) => {
  const chat = await (await startCoding()).create();
  const prompt = await chat.prompt("Go");
  await chat.send("Next");
  end(prompt.say("Half"));
  expect((await chat.until(status)).error).toMatch(cause);
  expect((await chat.turns())[1]).toMatchObject({ status: "queued", held: true });
  expect(await said(chat)).toEqual(["Go", "Next", "Half"]);
});

test("a retry that succeeds replaces the broken text, and an agent that gave up is kept", async () => {
  const chat = await (await startCoding()).create();
  const first = await chat.prompt("Go");
  first.finish("cancelled");
  await chat.until("cancelled");

  const second = await chat.prompt("Again");
  geminiRetry(second.say("Hal"), "Whole").update({ sessionUpdate: "usage_update", used: 18, size: 1000 }).finish();
  await chat.until("completed");
  expect(await said(chat)).toEqual(["Go", "Again", "Whole"]);
  expect(second.process).toBe(first.process);
});

test("an answer that is cut inside a code block is continued as one, up to the agent's next step", async () => {
  const rig = await startCoding();
  const chat = await rig.create();
  (await chat.prompt("Go")).say("```js\nlet a").finish("max_tokens");
  await chat.until("interrupted");
  await chat.resume();
  const call = { sessionUpdate: "tool_call", toolCallId: "c", title: "Run", status: "completed" };
  (await rig.agent.prompts.take()).say("```js\nlet a = 1\n```").update(call).say("It runs.").finish();
  await chat.until("completed");
  const [, first, rest, , last] = await chat.messages();
  expect([rest, last]).toMatchObject([{ text: " = 1\n```", data: { continues: first.id } }, { data: null }]);
});
