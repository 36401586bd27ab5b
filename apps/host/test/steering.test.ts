import { inReadingOrder } from "@rejoin/protocol";
import { expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";

const chunk = (messageId, text) => ({
  sessionUpdate: "agent_message_chunk",
  messageId,
  content: { type: "text", text },
});

async function startSteering(onSteer) {
  const rig = await startCoding();
  rig.agent.onSteer = onSteer;
  const chat = await rig.create();
  const prompt = (await chat.prompt("Paint it")).update(chunk("m1", "In red"));
  await expect.poll(chat.texts).toContain("In red");
  const steer = async (text, id = text.replaceAll(/\W/g, "")) =>
    (await rig.queue.prompt(chat.access, { id, text, steer: true })).turnId;
  const read = async () => inReadingOrder(await chat.messages(), await chat.turns()).map(({ text }) => text);
  return { rig, chat, prompt, steer, read };
}

test("a steer goes into the running turn once, ahead of the queue, and is read where it landed", async () => {
  const heard = [];
  const { rig, chat, prompt, steer, read } = await startSteering((text) => heard.push(text) && "injected");
  await chat.send("Then sign it");
  rig.wire.cut();
  const steerId = await steer("In blue");
  await expect(rig.queue.withdraw(chat.access, steerId)).rejects.toThrow("may have reached the agent");
  prompt.update(chunk("m2", "Still red"));
  await rig.wire.mend();
  await expect.poll(read).toContain("In blue");
  await steer("In blue");
  rig.wire.cut();
  await rig.wire.mend();
  prompt.update(chunk("m3", "Blue it is")).finish();

  (await rig.agent.prompts.take()).finish();
  await expect
    .poll(chat.turns)
    .toMatchObject([{ status: "completed" }, { status: "completed" }, { steers: expect.any(String) }]);
  expect(await read()).toEqual(["Paint it", "In red", "Still red", "In blue", "Blue it is", "Then sign it"]);
  expect([heard, prompt.process.heard]).toEqual([["In blue"], ["new", "prompt", "prompt"]]);
});

test("a steer that the agent confirms only after its turn has ended is not sent again", async () => {
  const { rig, chat, prompt, steer, read } = await startSteering(async () => {
    prompt.finish();
    await new Promise((resolve) => setImmediate(resolve));
    return "injected";
  });
  await steer("In blue");
  await expect.poll(chat.turns).toMatchObject([{ status: "completed" }, { status: "completed", host: null }]);
  expect([await read(), rig.agent.processes[0].heard]).toEqual([
    ["Paint it", "In red", "In blue"],
    ["new", "prompt"],
  ]);
});

test("a steer that comes too late for the turn starts the next one", async () => {
  const { rig, chat, prompt, steer } = await startSteering(() => {
    prompt.finish();
    return "promptRequired";
  });
  await chat.send("Then sign it");
  await steer("In blue");
  expect((await rig.agent.prompts.take()).text).toBe("In blue");
  expect(await chat.turns()).toMatchObject([
    { status: "completed" },
    { status: "queued" },
    { status: "running", steers: null },
  ]);
});

test.for([
  ["an agent has no steering", undefined, "In blue"],
  ["its steering fails", () => Promise.reject(new Error("No")), "In blue"],
  ["it is a slash command", () => "injected", "/compact"],
])("a steer interrupts the turn, and holds nothing, where %s", async ([, onSteer, text]) => {
  const { rig, chat, steer } = await startSteering(onSteer);
  await chat.send("Then sign it");
  await steer(text);
  const next = await rig.agent.prompts.take();
  expect([next.text, next.process.heard]).toEqual([text, ["new", "prompt", "cancel", "prompt"]]);
  next.finish();
  expect((await rig.agent.prompts.take()).text).toBe("Then sign it");
  expect((await chat.turns())[0]).toMatchObject({ status: "cancelled", error: "Stopped for the next prompt." });
});

test("a Stop holds a steer that has not gone, which can then be withdrawn", async () => {
  const heard = [];
  const { rig, chat, steer } = await startSteering((text) => heard.push(text) && "injected");
  rig.wire.cut();
  const steerId = await steer("In blue");
  await rig.queue.cancel(chat.access, (await chat.lastTurn()).id);
  await rig.wire.mend();
  await expect.poll(() => rig.store.turnLists.readLeases()).toEqual([]);
  expect([(await chat.turns())[1].held, heard]).toEqual([true, []]);
  await rig.queue.withdraw(chat.access, steerId);
  expect(await chat.texts()).toEqual(["Paint it", "In red"]);
});

async function stopAfterSteer(meanwhile = () => {}) {
  const started = await startSteering(() => "injected");
  const { rig, chat, prompt, steer, read } = started;
  await steer("In blue");
  await expect.poll(read).toContain("In blue");
  await meanwhile(prompt, read);
  const [{ id: turnId }] = await chat.turns();
  await rig.queue.cancel(chat.access, turnId);
  return { ...started, turnId };
}

test("a steer that a Stop may have dropped goes with the next prompt that is no command, and with no later one", async () => {
  const { chat } = await stopAfterSteer();
  const command = await chat.prompt("/compact");
  expect(command.text).toBe("/compact");
  command.finish();
  const next = await chat.prompt("Do as I said");
  expect(next.text).toMatch(/may not have seen.*In blue.*Do as I said$/s);
  next.finish();
  expect((await chat.prompt("Thanks")).text).toBe("Thanks");
});

test("a steer that the model must have read is not repeated after a Stop", async () => {
  const { chat } = await stopAfterSteer(async (prompt, read) => {
    prompt.update({ sessionUpdate: "tool_call", toolCallId: "c1", title: "ls", status: "completed" });
    prompt.update(chunk("m2", "Blue it is"));
    await expect.poll(read).toContain("Blue it is");
  });
  expect((await chat.prompt("Sign it")).text).toBe("Sign it");
});

test("Continue quotes the request with its corrections", async () => {
  const { rig, chat, turnId } = await stopAfterSteer();
  await rig.queue.continue(chat.access, turnId);
  expect((await rig.agent.prompts.take()).text).toMatch(/<request>\nPaint it.*In blue.*Carry on/s);
});

test("a steer does not wait behind a question: it withdraws that, and starts the next turn", async () => {
  const { rig, chat, prompt, steer } = await startSteering(() => "injected");
  const reply = prompt.askByForm("Which red?", { type: "object", properties: { shade: { type: "string" } } });
  await chat.permission();
  await steer("In blue");
  expect([await reply, (await rig.agent.prompts.take()).text]).toEqual([{ action: "cancel" }, "In blue"]);
});
