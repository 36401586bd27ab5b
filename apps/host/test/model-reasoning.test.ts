import { expect, test } from "vitest";
import { contents, startModel } from "./model-rig.ts";

const answerIn = (messages) => messages.slice(1).map(({ kind, text }) => [kind, text.trim()]);

test.for([
  ["opens", "<thi", "nk>Hm.</th"],
  ["begins inside", "Hm.", "\n</th"],
])("a reply that %s a think block has reasoning, which is not sent back", async ([, first, second]) => {
  const { model, prompt, messages, untilTurns } = await startModel();
  await prompt("one");
  (await model.calls.take()).say(first).say(second).say("ink>\n\n").say("Hi").finish();
  await untilTurns("completed");
  expect(answerIn(await messages())).toEqual([
    ["reasoning", "Hm."],
    ["text", "Hi"],
  ]);
  await prompt("two");
  expect(contents(await model.calls.take())).toEqual(["one", "Hi", "two"]);
});

test("a reply that only thinks is no answer", async () => {
  const { model, prompt, turns, untilTurns } = await startModel();
  await prompt("one");
  (await model.calls.take()).say("Hm.").say("\n</think>\n").finish();
  await untilTurns("failed");
  expect((await turns())[0].error).toBe("The model sent no answer.");
});

test.for(["<think>Where was I?", "Where was I?"])("a continuation that begins %j joins the answer", async (thought) => {
  const { model, queue, access, prompt, messages, untilTurns } = await startModel();
  const turnId = await prompt("one");
  (await model.calls.take()).say("<think>Hm.</think>The quick brown").finish("length");
  await untilTurns("interrupted");
  await queue.continue(access, turnId);
  (await model.calls.take()).say(thought).say("\n</think>\n\n").say("The quick brown fox.").finish();
  await untilTurns("interrupted", "completed");
  const [, , cutOff, ...rest] = await messages();
  expect(rest).toMatchObject([{ kind: "reasoning" }, { kind: "text", text: " fox.", data: { continues: cutOff.id } }]);
});
