import { systemClock } from "@rejoin/protocol";
import { put } from "@rejoin/testing";
import { describe, expect, test } from "vitest";
import { ModelLink, STALL_MS } from "../../../packages/agents/src/model/model-link.ts";
import { contents, KEY, startModel } from "./model-rig.ts";

/** Has the model answer one prompt after another, and gives how each turn ended. */
async function startAsking(options) {
  const rig = await startModel(options);
  let count = 0;
  async function ask(answer, text = `Prompt ${count}`) {
    const index = count++;
    await rig.queue.prompt(rig.access, { id: `p${index}`, text });
    await answer(await rig.model.calls.take());
    await expect.poll(async () => (await rig.turns())[index].status).not.toBe("running");
    return (await rig.turns())[index];
  }
  const notices = async () => (await rig.messages()).filter(({ kind }) => kind === "notice").map(({ text }) => text);
  return { ...rig, ask, notices };
}

test("a request that was stopped before it began is never sent", () => {
  const link = new ModelLink(systemClock, AbortSignal.abort());
  expect(link.signal.aborted).toBe(true);
  link.close();
});

describe("a refusal", () => {
  test("fails the turn with the cause, without the key, and can be retried", async () => {
    const { ask, model, queue, access, untilTurns } = await startAsking();
    const failed = await ask((call) => {
      expect(call.authorization).toBe(`Bearer ${KEY}`);
      call.refuse(401, `No luck with Bearer%20${KEY}`);
    }, "one");
    expect(failed.error).toBe("The model answered 401: No luck with Bearer%20[key]. Check the API key.");

    await queue.continue(access, failed.id);
    const retry = await model.calls.take();
    expect(retry.body.messages).toEqual([{ role: "user", content: "one" }]);
    retry.say("1").finish();
    await untilTurns("failed", "completed");
  });

  test("is given in the endpoint's own words, whatever their shape", async () => {
    const { ask } = await startAsking({ key: "x" });
    const words = "Over the maximum";
    for (const body of [
      { error: words },
      { message: words },
      { detail: words },
      { detail: [{ loc: ["body"], msg: words }] },
      [{ error: { code: 400, message: words } }],
    ]) {
      const { error } = await ask((call) => call.reply(400, "application/json", JSON.stringify(body)));
      expect(error).toBe(`The model answered 400: ${words}.`);
    }
    const errorOf = async (...reply) => (await ask((call) => call.reply(...reply))).error;
    expect(await errorOf(500, "text/plain", "Bad key x")).toBe("The model answered 500: Bad key [key].");
    expect(await errorOf(200, "text/event-stream", `data: {"error":"${words}"}\n\n`)).toContain(`: ${words}.`);
    expect(await errorOf(200, "application/json", `{"error":"${words}"}`)).toContain(`: ${words}.`);
    expect(await errorOf(200, "text/html", "<!doctype html>")).toMatch(/^[^{<]*web page.*URL/);
    expect(await errorOf(502, "text/html", "<h1>Bad Gateway</h1>")).toBe("The model answered 502: Bad Gateway.");
  });

  test("of the connection says so", async () => {
    const { model, prompt, turns, untilTurns } = await startModel();
    model.close();
    await prompt("one");
    await untilTurns("failed");
    expect((await turns())[0].error).toMatch(/could not be reached.*ECONNREFUSED/);
  });
});

describe("an answer", () => {
  test.each([
    ["is cut", ({ call }) => call.cut(), /broke off/],
    ["ends with no finish reason", ({ call }) => call.hangUp(), /broke off.*finish reason/],
    ["stalls", ({ clock }) => clock.advance(STALL_MS), /nothing arrived for 180 seconds/],
  ])("that %s fails the turn with the cause, and keeps its text", async (_, breakIt, cause) => {
    const { ask, clock, messages, untilSaid } = await startAsking();
    const turn = await ask(async (call) => {
      call.say("so far");
      await untilSaid("so far");
      breakIt({ call, clock });
    });
    expect(turn).toMatchObject({ status: "failed", error: expect.stringMatching(cause) });
    expect((await messages())[1]).toMatchObject({ text: "so far", status: "failed" });
  });

  test("is completed only if the model finished it", async () => {
    const { ask } = await startAsking();
    const ending = (status, cause) => ({ status, error: expect.stringMatching(cause) });
    const half = (reason) => ask((call) => call.say("Half").finish(reason));
    expect(await half("content_filter")).toMatchObject(ending("failed", /filter/));
    expect(await half("error")).toMatchObject(ending("failed", /error/));
    expect(await half("abort")).toMatchObject(ending("failed", /abort/));
    expect(await half("length")).toMatchObject({
      ...ending("interrupted", /length limit/),
      usage: { outputTokens: 7 },
    });
    expect(await ask((call) => call.think("Hm").say("\n").finish())).toMatchObject(ending("failed", /no answer/));
    expect(await half("eos")).toMatchObject({ status: "completed" });
  });

  test("is waited for as long as keep-alives come", async () => {
    const { ask, clock } = await startAsking();
    const turn = await ask(async (call) => {
      for (let waits = 0; waits < 3; waits++) {
        call.keepAlive();
        await expect.poll(() => clock.pending).toContain(STALL_MS);
        clock.advance(STALL_MS - 1);
      }
      call.say("At last").finish();
    });
    expect(turn.status).toBe("completed");
  });
});

describe("the history", () => {
  test("leaves out a prompt that was refused or stopped before any answer", async () => {
    const { ask, queue, access, turns, untilSaid, model, prompt } = await startAsking();
    await ask((call) => call.say("1").finish(), "one");
    await ask((call) => call.refuse(400, "Too long"), "a whole book");
    await ask(async (call) => {
      call.think("Hm");
      await untilSaid("Hm");
      await queue.cancel(access, (await turns()).at(-1).id);
    }, "a mistake");
    await prompt("two");
    expect(contents(await model.calls.take())).toEqual(["one", "1", "two"]);
  });

  test("is said once to be too long to send whole", async () => {
    const { ask, store, access, notices } = await startAsking();
    for (const batch of [0, 1, 2]) {
      const ops = Array.from({ length: 350 }, (_, n) =>
        put(`m${batch}-${n}`, "x", { role: n % 2 ? "assistant" : "user" }),
      );
      await store.write(access, { ops });
    }
    for (const _ of [1, 2]) await ask((call) => call.say("Yes").finish("stop", 3000));
    expect(await notices()).toEqual([expect.stringContaining("only the latest")]);
  });

  test("is said to have been cut by an endpoint that counts far fewer tokens than it was sent", async () => {
    const { ask, notices } = await startAsking();
    await ask((call) => call.say("Read").finish("stop", 7000), "some words ".repeat(3000));
    expect(await notices()).toEqual([]);
    for (const _ of [1, 2]) await ask((call) => call.say("Yes").finish("stop", 2048));
    expect(await notices()).toEqual([expect.stringContaining("2,048 tokens")]);
  });
});

test("a continued answer is one text, though the model opens its code block again", async () => {
  const { ask, model, queue, access, messages, prompt, untilTurns } = await startAsking();
  const cutShort = await ask((call) => call.say("Here:\n\n```ts\nconst a = 1;\nconst b").finish("length"), "one");
  const empty = await queue.continue(access, cutShort.id);
  (await model.calls.take()).finish();
  await untilTurns("interrupted", "failed");
  await queue.continue(access, empty);
  (await model.calls.take()).say("``").say("`ts\ncon").say("st b = 2;\n```").finish();
  await untilTurns("interrupted", "failed", "completed");
  const [, first, rest] = await messages();
  expect(rest).toMatchObject({ text: " = 2;\n```", data: { continues: first.id } });

  await prompt("two");
  const whole = "Here:\n\n```ts\nconst a = 1;\nconst b = 2;\n```";
  expect(contents(await model.calls.take())).toEqual(["one", whole, "two"]);
});
