import { LEASE_MS } from "@rejoin/protocol";
import {
  ageLeases,
  begin,
  DATABASE_AWAY,
  edit,
  failTestUnless,
  put,
  remove,
  runSql,
  TestPostgres,
  texts,
  turn,
} from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { SWEEP_MS } from "../../../packages/turns/src/queue.ts";
import { RETRY_MS } from "../src/uplink.ts";
import { contents, startModel } from "./model-rig.ts";

test("a turn is answered with nobody watching, and its reasoning, text and usage are kept", async () => {
  const { model, prompt, messages, turns, untilTurns } = await startModel();
  const turnId = await prompt("Hello?");
  (await model.calls.take()).think("Hm").think("m.").say("Hi").say(" there").finish();
  await untilTurns("completed");
  expect(await messages()).toMatchObject([
    { role: "user", text: "Hello?", promptIndex: 1, turnId },
    { role: "assistant", kind: "reasoning", text: "Hmm.", status: "complete", turnId },
    { role: "assistant", kind: "text", text: "Hi there", status: "complete", turnId },
  ]);
  expect((await turns())[0].usage).toEqual({ inputTokens: 11, outputTokens: 7 });
});

test("repeating a prompt's id gives the same turn and starts nothing", async () => {
  const { model, prompt, untilTurns } = await startModel();
  const [first, second] = await Promise.all([prompt("once"), prompt("once")]);
  (await model.calls.take()).say("Done").finish();
  await untilTurns("completed");
  expect([second, await prompt("once")]).toEqual([first, first]);
  await untilTurns("completed");
});

test("the first prompt names the conversation, without cutting an emoji in two", async () => {
  const { store, access, prompt } = await startModel();
  await prompt(`  ${"x".repeat(59)}👩‍🚀 and more\nSecond line`);
  expect((await store.getConversation(access)).title).toBe(`${"x".repeat(59)}👩‍🚀…`);
});

test("prompts sent during a turn wait, and the model meets each only in its turn", async () => {
  const { model, prompt, untilTurns } = await startModel();
  await prompt("one");
  const first = await model.calls.take();
  await prompt("two");
  await prompt("three");
  await untilTurns("running", "queued", "queued");
  first.say("1").finish();
  const second = await model.calls.take();
  expect(contents(second)).toEqual(["one", "1", "two"]);
  second.say("2").finish();
  expect(contents(await model.calls.take())).toEqual(["one", "1", "two", "2", "three"]);
});

test("a withdrawn prompt is never answered, even if it is sent again", async () => {
  const { model, queue, access, prompt, messages, untilTurns } = await startModel();
  await prompt("one");
  const call = await model.calls.take();
  const queued = await prompt("two");
  await queue.cancel(access, queued);
  call.say("1").finish();
  await untilTurns("completed", "cancelled");
  expect(await prompt("two")).toBe(queued);
  expect(texts(await messages())).toEqual(["one", "1"]);
});

test("Stop ends the request, keeps the text and holds the queue; a late Stop misses the next turn", async () => {
  const { model, queue, access, prompt, messages, untilTurns, untilSaid } = await startModel();
  const stopped = await prompt("one");
  const call = (await model.calls.take()).say("so far");
  await untilSaid("so far");
  const queued = await prompt("two");
  await queue.cancel(access, stopped);
  await call.closed;
  await untilTurns("cancelled", "held");
  expect((await messages())[1]).toMatchObject({ text: "so far", status: "interrupted" });

  await queue.release(access, queued);
  const next = await model.calls.take();
  await queue.cancel(access, stopped);
  next.say("2").finish();
  await untilTurns("cancelled", "completed");
});

/** A server that has just started gives every holder a lease's time to reach it. */
async function outlastGrace({ clock, queue }) {
  for (let upMs = 0; upMs < LEASE_MS; upMs += SWEEP_MS) {
    clock.jump(SWEEP_MS);
    await queue.sweep();
  }
}

test("a host that is cut off loses a model's turn when the lease lapses, and can add nothing when it is back", async () => {
  const { databaseUrl, wire, model, access, prompt, messages, untilTurns, untilSaid, startProcess } =
    await startModel();
  const frozen = await prompt("one");
  const call = (await model.calls.take()).say("so far");
  await untilSaid("so far");
  await prompt("two");

  wire.cut();
  const other = await startProcess("other");
  await untilTurns("running", "queued");
  await runSql(databaseUrl, "update turns set lease_expires_at = now() where lease_holder is not null");
  await outlastGrace(other);
  await untilTurns("interrupted", "held");
  call.say(" too late");

  const [once, twice] = await Promise.all([other.queue.continue(access, frozen), other.queue.continue(access, frozen)]);
  expect(twice).toBe(once);
  const continuation = await model.calls.take();
  expect(contents(continuation)).toEqual(["one", "so far", expect.stringContaining("Continue")]);
  await wire.mend();
  await call.closed;
  continuation.say(" and on").finish();
  await untilTurns("interrupted", "running", "completed");
  expect(texts(await messages())).toEqual(["one", "so far", "two", " and on"]);
});

test("the lease of a host that is linked is renewed", async () => {
  const { databaseUrl, model, clock, prompt } = await startModel();
  await prompt("one");
  await model.calls.take();
  await runSql(databaseUrl, "update turns set lease_expires_at = now()");
  clock.advance(SWEEP_MS);
  await expect.poll(() => runSql(databaseUrl, "select id from turns where lease_expires_at > now()")).toHaveLength(1);
});

test("a writer's turn is interrupted when its lease lapses, once it has had a lease's time to reach this server", async () => {
  const { databaseUrl, clock, queue, store, access, messages, turns } = await startModel({ agent: null });
  const ops = [turn("t", "running"), begin("m", { turnId: "t" })];
  await store.write(access, { ops, producer: { id: "writer", n: 1 }, lease: { turnId: "t" } });
  await ageLeases(databaseUrl, LEASE_MS);
  for (let upMs = 0; upMs < LEASE_MS; upMs += SWEEP_MS) {
    expect(await turns()).toMatchObject([{ status: "running" }]);
    clock.jump(SWEEP_MS);
    await queue.sweep();
  }
  expect([await turns(), await messages()]).toMatchObject([[{ status: "interrupted" }], [{ status: "interrupted" }]]);
});

test("an answer outlasts a restart of the database, with no word lost or doubled", async () => {
  const postgres = await TestPostgres.start();
  onTestFinished(() => postgres.destroy());
  const { model, clock, prompt, messages, untilTurns, untilSaid } = await startModel({
    url: postgres.url,
    onError: failTestUnless(DATABASE_AWAY),
  });
  await prompt("one");
  const call = (await model.calls.take()).say("a");
  await untilSaid("a");
  await postgres.crash();
  call.say("b").say("c").finish();
  await expect.poll(() => clock.pending.filter((ms) => ms === RETRY_MS)).toHaveLength(1);
  await postgres.start();
  clock.advance(RETRY_MS);
  await untilTurns("completed");
  expect(texts(await messages())).toEqual(["one", "abc"]);
});

test("deleting the conversation ends the model's request", async () => {
  const { model, store, access, prompt } = await startModel();
  await prompt("one");
  const call = await model.calls.take();
  await store.deleteConversation(access);
  await expect(call.closed).resolves.toBeUndefined();
});

test("a writer cannot touch the driver's rows, and a clean quit leaves the writer's alone", async () => {
  const { store, quit, access, prompt, messages, untilTurns } = await startModel();
  const turnId = await prompt("one");
  for (const op of [edit("one", { text: "forged" }), remove("one"), turn(turnId, "completed")]) {
    await expect(store.write(access, { ops: [op] })).rejects.toMatchObject({ code: "forbidden" });
  }
  await store.write(access, { ops: [turn("own", "running"), begin("m", { turnId: "own" }), put("taken", "x")] });
  await expect(prompt("taken")).rejects.toMatchObject({ code: "conflict" });
  await quit();
  await untilTurns("interrupted", "running");
  expect((await messages())[1].status).toBe("streaming");
});

test("a turn cannot be continued once another has started", async () => {
  const { model, queue, access, prompt, untilTurns } = await startModel();
  const stopped = await prompt("one");
  await model.calls.take();
  await queue.cancel(access, stopped);
  await prompt("two");
  (await model.calls.take()).say("Done").finish();
  await untilTurns("cancelled", "completed");
  await expect(queue.continue(access, stopped)).rejects.toMatchObject({ code: "conflict" });
});

test("a dead process's turn is dated from its death, and not from when that is noticed", async () => {
  const { databaseUrl, wire, prompt, model, startProcess, turns, untilTurns } = await startModel();
  await prompt("Hello");
  await model.calls.take();
  wire.cut();
  await runSql(databaseUrl, "update turns set lease_expires_at = now() - interval '1 hour'");
  const other = await startProcess("other");
  const { clock } = other;
  await outlastGrace(other);
  await untilTurns("interrupted");
  expect((clock.now() - Date.parse((await turns())[0].completedAt)) / 60_000).toBeCloseTo(60, -1);
});

test("a prompt that steers a plain chat cuts its turn short, and starts ahead of the queue", async () => {
  const { model, queue, access, prompt, turns, untilSaid, untilTurns } = await startModel();
  await prompt("one");
  const first = (await model.calls.take()).say("Half");
  await untilSaid("Half");
  await prompt("later");
  await queue.prompt(access, { id: "steer", text: "shorter", steer: true });
  await first.closed;
  const second = await model.calls.take();
  expect(contents(second)).toEqual(["one", "Half", "shorter"]);
  await untilTurns("cancelled", "queued", "running");
  expect((await turns())[0].error).toBe("Stopped for the next prompt.");
  second.say("Short").finish();
  expect(contents(await model.calls.take())).toEqual(["one", "Half", "shorter", "Short", "later"]);
});

test("a prompt that is steered before it has any answer is still sent to the model", async () => {
  const { model, queue, access, prompt, untilTurns } = await startModel();
  await prompt("one");
  const first = await model.calls.take();
  await queue.prompt(access, { id: "steer", text: "in French", steer: true });
  await first.closed;
  const second = await model.calls.take();
  expect(contents(second)).toEqual(["one\n\nin French"]);
  second.say("Un").finish();
  await untilTurns("cancelled", "completed");
});
