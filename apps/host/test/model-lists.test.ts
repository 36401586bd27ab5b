import { expect, test } from "vitest";
import { startModel } from "./model-rig.ts";

const FIVE_MINUTES = 5 * 60_000;

test("a list is renewed once it is old, and outlasts an endpoint that stops answering", async () => {
  const { model, agents, clock } = await startModel();
  const listed = async () => (await agents.models.listEndpoints())[0];
  model.models = ["a"];
  await expect.poll(listed).toMatchObject({ models: ["a"] });
  model.models = ["a", "b"];
  await listed();
  expect(model.listings).toHaveLength(1);
  await clock.advance(FIVE_MINUTES);
  await expect.poll(listed).toMatchObject({ models: ["a", "b"] });

  model.models = () => {};
  await clock.advance(FIVE_MINUTES);
  expect((await agents.listChatAgents(true))[0].options[0].choices).toHaveLength(3);
  await expect.poll(() => model.listings).toHaveLength(3);
  await clock.advance(10_000);
  const listingError = "The request to the endpoint failed: no answer in 10 seconds.";
  await expect.poll(listed).toMatchObject({ models: ["a", "b"], listingError });
});

test("a conversation that names no model takes the default at its next turn", async () => {
  const { model, store, access, prompt, turns } = await startModel();
  await prompt("one");
  await model.calls.take();
  expect((await store.getConversation(access)).options).toEqual({ model: `mock-model@${new URL(model.url).host}` });
  expect(await turns()).toMatchObject([{ model: "mock-model" }]);
});
