import { isRunning, selectOption } from "@rejoin/testing";
import { expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";

async function startChoosing() {
  const rig = await startCoding();
  rig.agent.options = [
    selectOption("effort", "thought_level", "low", "high"),
    selectOption("model", "model", "small", "large"),
    selectOption("mode", "mode", "auto", "default", "plan"),
  ];
  rig.agent.commands = [{ name: "review", description: "Review the changes" }];
  const chat = await rig.create();
  const choose = (options) => rig.store.updateConversation(chat.access, { options });
  const values = async () => (await rig.hosts.offers.of(await chat.conversation())).options.map(({ value }) => value);
  return { rig, chat, choose, values };
}

test("a choice is set before the first prompt, the model first, and again in each new process", async () => {
  const { rig, chat, choose, values } = await startChoosing();
  await choose({ effort: "high", model: "large" });
  const settings = ["mode default", "model large", "effort high", "prompt"];
  expect((await chat.exchange("One", "1")).process.heard).toEqual(["new", ...settings]);
  await rig.coding.release(chat.id);
  expect(await values()).toEqual(["high", "large", "default"]);
  expect((await chat.exchange("Two", "2")).process.heard).toEqual(["load", ...settings]);
  expect(await chat.turns()).toMatchObject([{ model: "large" }, { model: "large" }]);
});

test("a mode that asks nobody is marked, and is kept only if it was chosen", async () => {
  const { rig, chat, choose } = await startChoosing();
  await choose({ mode: "auto" });
  expect((await chat.exchange("One", "1")).process.heard).toEqual(["new", "prompt"]);
  const { choices } = rig.coding.offerOf(chat.id).options[2];
  expect(choices.filter(({ asksNobody }) => asksNobody)).toMatchObject([{ value: "auto" }]);
});

test("a model or a mode that the agent passes over stops the prompt, and another option gives way", async () => {
  const { rig, chat, choose } = await startChoosing();
  await choose({ model: "retired" });
  expect(await chat.refusal("One")).toBe(
    'The prompt was not sent. Model could not be set to "retired". The agent kept "small".',
  );
  expect(rig.agent.processes[0].heard).not.toContain("prompt");

  await choose({ model: "large", effort: "max" });
  await chat.resume();
  (await rig.agent.prompts.take()).finish();
  await chat.until("completed");
  expect(await chat.texts()).toEqual(["One", 'Effort could not be set to "max". The agent kept "low".']);
  expect((await chat.conversation()).options).toEqual({ model: "large", effort: "low" });
});

test("a choice reaches a running turn, even after an outage, and what the agent then changes is kept", async () => {
  const { rig, chat, choose } = await startChoosing();
  const prompt = (await chat.prompt("Plan it")).say("Thinking");
  await expect.poll(chat.texts).toContain("Thinking");
  rig.wire.cut();
  await choose({ mode: "plan" });
  await rig.wire.mend();
  await expect.poll(() => rig.coding.offerOf(chat.id).options[2].value).toBe("plan");

  prompt.update({ sessionUpdate: "current_mode_update", currentModeId: "default" }).finish();
  await chat.until("completed");
  expect((await chat.conversation()).options).toEqual({ mode: "default" });
  expect((await chat.exchange("Go on", "Done")).process.heard).toEqual([
    "new",
    "mode default",
    "prompt",
    "mode plan",
    "prompt",
  ]);
});

test("an agent that has modes and no options offers those", async () => {
  const rig = await startCoding();
  rig.agent.modes = { currentModeId: "default", availableModes: ["default", "yolo"].map((id) => ({ id, name: id })) };
  const chat = await rig.create();
  await rig.store.updateConversation(chat.access, { options: { mode: "yolo" } });
  expect((await chat.exchange("One", "1")).process.heard).toEqual(["new", "mode yolo", "prompt"]);
  expect(rig.coding.offerOf(chat.id).options).toMatchObject([{ id: "mode", value: "yolo" }]);
});

test("an agent is asked once for what it offers, in no folder of the owner's, and is then ended", async () => {
  const { rig, chat, values } = await startChoosing();
  const host = rig.hosts.registry.find("desk");
  await Promise.all([rig.hosts.offers.ask(host, "claude"), rig.hosts.offers.ask(host, "claude")]);
  expect(rig.agent.processes).toMatchObject([{ cwd: `${rig.home}/blank`, heard: ["new", "mode default"] }]);
  expect(isRunning(rig.agent.processes[0].pid)).toBe(false);
  expect(await values()).toEqual(["low", "small", "default"]);
  expect((await rig.hosts.offers.of(await chat.conversation())).commands).toMatchObject([{ name: "review" }]);
});

test("what the conversation's agent is known not to offer is refused", async () => {
  const { rig, chat } = await startChoosing();
  await chat.exchange("One", "1");
  const refusalOf = (values) => rig.hosts.offers.assertOffered(chat.id, values).catch(({ message }) => message);
  await expect.poll(() => refusalOf({ model: "huge" })).toBe("options.model: must be one of small, large");
  expect(await refusalOf({ modle: "large" })).toBe('options: the agent offers no "modle"');
  expect(await refusalOf({ model: "large", effort: "max" })).toBeUndefined();
});

test("each turn has how full the context is, and what the agent says that it has cost", async () => {
  const { chat } = await startChoosing();
  for (const [used, amount] of [
    [100, 0.25],
    [300, 1],
  ]) {
    const cost = { amount, currency: "USD" };
    (await chat.prompt("Go")).update({ sessionUpdate: "usage_update", used, size: 1000, cost }).finish();
    await chat.until("completed");
  }
  expect(await chat.turns()).toMatchObject([
    { context: { used: 100, size: 1000 }, cost: { amount: 0.25 } },
    { context: { used: 300, size: 1000 }, cost: { amount: 1 } },
  ]);
});
