import { AGENT_PACKAGES, ManualClock } from "@rejoin/testing";
import { expect, test } from "vitest";
import { PRESETS } from "../src/coding/presets.ts";
import { demoAgent } from "../src/demo-agent.ts";
import { DEMO_ANSWER } from "../src/demo-script.ts";
import { STALL_MS } from "../src/model-agent.ts";
import { KEY, startRunner } from "./test-runner.ts";

test.each([401, 429, 500])(
  "a model that answers %i fails the turn with the cause, and can be retried",
  async (status) => {
    const { model, runner, access, prompt, turns, untilTurns } = await startRunner();
    const failed = await prompt("one");
    const call = await model.calls.take();
    expect(call.authorization).toBe(`Bearer ${KEY}`);
    call.refuse(status, `No luck with ${KEY}`);
    await untilTurns("failed");
    expect((await turns())[0].error).toContain(`The model answered ${status}: No luck with [key].`);

    await runner.continue(access, failed);
    const retry = await model.calls.take();
    expect(retry.body.messages).toEqual([{ role: "user", content: "one" }]);
    retry.say("1").finish();
    await untilTurns("failed", "completed");
  },
);

test.each([
  ["is cut", ({ call }) => call.cut(), /broke off/],
  ["ends with no finish reason", ({ call }) => call.hangUp(), /broke off.*finish reason/],
  ["stalls", ({ clock }) => clock.advance(STALL_MS), /nothing arrived for 180 seconds/],
])("a stream that %s fails the turn with the cause, and keeps its text", async (_, breakIt, cause) => {
  const { model, clock, prompt, messages, turns, untilTurns, untilSaid } = await startRunner();
  await prompt("one");
  const call = (await model.calls.take()).say("so far");
  await untilSaid("so far");
  breakIt({ call, clock });
  await untilTurns("failed");
  expect((await turns())[0].error).toMatch(cause);
  expect((await messages())[1]).toMatchObject({ text: "so far", status: "failed" });
});

test("a model that is not running fails the turn, saying so", async () => {
  const { model, prompt, turns, untilTurns } = await startRunner();
  model.close();
  await prompt("one");
  await untilTurns("failed");
  expect((await turns())[0].error).toMatch(/could not be reached.*ECONNREFUSED/);
});

test("an answer that hits the model's length limit says so", async () => {
  const { model, prompt, messages, untilTurns } = await startRunner();
  await prompt("one");
  (await model.calls.take()).say("cut sh").finish("length");
  await untilTurns("completed");
  expect((await messages()).at(-1)).toMatchObject({ kind: "notice", text: expect.stringContaining("length limit") });
});

test("the demo carries on from where it was cut off, and reopens a code block or a table", async () => {
  const clock = new ManualClock();
  clock.after = (_, callback) => {
    queueMicrotask(callback);
    return () => {};
  };
  const answerAfter = async (...parts) => {
    const history = [
      { role: "user", kind: "text" },
      ...parts.map((text) => ({ role: "assistant", kind: "text", text })),
    ];
    let said = "";
    for await (const event of demoAgent(clock).answer(history, new AbortController().signal)) {
      if (event.kind === "text") said += event.text;
    }
    return said;
  };
  const cut = DEMO_ANSWER.indexOf("socket.send");
  expect(await answerAfter()).toBe(DEMO_ANSWER);
  expect(await answerAfter(DEMO_ANSWER.slice(0, 100))).toBe(DEMO_ANSWER.slice(100));
  expect(await answerAfter(DEMO_ANSWER.slice(0, cut), "```ts\nsocket")).toBe(`\`\`\`ts\n${DEMO_ANSWER.slice(cut + 6)}`);
  const row = DEMO_ANSWER.indexOf("\n| The laptop");
  expect(await answerAfter(DEMO_ANSWER.slice(0, row))).toMatch(/^\| What happens.*\n\| ---.*\n\| The laptop/);
});

test("the adapters that Rejoin installs are those that it is tested with", () => {
  const installed = PRESETS.flatMap(({ speaks }) => (speaks.package ? `${speaks.package}@${speaks.version}` : []));
  expect(installed).toEqual(AGENT_PACKAGES.filter((name) => name.includes("-acp@")));
});
