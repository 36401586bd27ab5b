import { describe, expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";
import { contents, startModel } from "./model-rig.ts";

describe("a prompt that is sent while another is held waits behind it", () => {
  async function startWaiting() {
    const rig = await startModel();
    const failed = await rig.prompt("one");
    const call = await rig.model.calls.take();
    const held = await rig.prompt("A");
    call.refuse(500, "Oops");
    await rig.untilTurns("failed", "held");
    const later = await rig.prompt("B");
    expect((await rig.turns()).at(-1).status).toBe("queued");
    expect(await rig.store.turnLists.listReadyToStart()).toEqual([]);
    async function answered(count) {
      const prompts = [];
      while (prompts.length < count) {
        const next = await rig.model.calls.take();
        prompts.push(contents(next).at(-1));
        next.say("Done").finish();
      }
      return prompts;
    }
    return { ...rig, failed, held, later, answered };
  }

  test.for(["held", "later"])("and releasing the %s one sends both in order", async (which) => {
    const rig = await startWaiting();
    await rig.queue.release(rig.access, rig[which]);
    expect(await rig.answered(2)).toEqual(["A", "B"]);
  });

  test("and withdrawing that sends it", async () => {
    const { queue, access, held, answered } = await startWaiting();
    await queue.withdraw(access, held);
    expect(await answered(1)).toEqual(["B"]);
  });

  test("and both follow a Retry that completes, but not one that fails", async () => {
    const { model, queue, access, failed, answered, untilTurns } = await startWaiting();
    const retried = await queue.continue(access, failed);
    (await model.calls.take()).refuse(500, "Oops");
    await untilTurns("failed", "held", "held", "failed");
    await queue.continue(access, retried);
    expect(await answered(3)).toEqual(["one", "A", "B"]);
  });
});

test("a prompt that was written during a turn, and arrives after that has failed, is held too", async () => {
  const { model, queue, access, prompt, untilTurns } = await startModel();
  const behind = await prompt("Copy them");
  (await model.calls.take()).refuse(500, "Oops");
  await untilTurns("failed");
  await queue.prompt(access, { id: "late", text: "Now delete the originals", behind });
  await untilTurns("failed", "held");
});

test("a prompt is found by its id, behind a turn of any size", async () => {
  const rig = await startCoding();
  const chat = await rig.create();
  const flood = (prompt) => {
    const call = { sessionUpdate: "tool_call", title: "Read", status: "completed", rawOutput: "x".repeat(450_000) };
    for (let n = 0; n < 16; n++) prompt.update({ ...call, toolCallId: `c${n}` });
    return prompt;
  };
  const long = await chat.prompt("Read it all");
  await chat.send("Now write the tests");
  flood(long).finish();
  const next = await rig.agent.prompts.take();
  expect(next.text).toBe("Now write the tests");

  flood(next).finish("max_tokens");
  await chat.until("interrupted");
  await chat.resume();
  expect((await rig.agent.prompts.take()).text).toContain("<request>\nNow write the tests\n</request>");
});
