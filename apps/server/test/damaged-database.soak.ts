// Damage followed through the commands, each of which starts an engine. The store's own tests have the quick cases.
import { join } from "node:path";
import { MockModel, put, spoilPagesWith, TestServer, texts } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";

async function startServer() {
  const server = await TestServer.start();
  onTestFinished(() => server.destroy());
  return server;
}

test("damage that stops a start is named, and a backup still saves the rest", async () => {
  const server = await startServer();
  await server.write(await server.create(), put("m", "Kept"));
  await server.api("PUT", "/settings/model", { url: "http://127.0.0.1:9/v1", model: "on-a-damaged-page" });
  await server.stop("SIGTERM");
  spoilPagesWith(server.dataDir, "on-a-damaged-page");
  server.expectedErrors = /is damaged/;
  const doctor = await server.command(["doctor"]);
  expect(doctor).toMatchObject({ code: 1, stdout: expect.stringMatching(/damaged.*\n.*\n.*rejoin backup saved/) });
  const saved = await server.command(["backup", join(server.home, "saved.gz"), "--json"]);
  expect(saved.code).toBe(2);
  expect(JSON.parse(saved.stdout)).toMatchObject({ lost: ["1 page of the table settings"], rows: { messages: 1 } });
});

test("a conversation on a zeroed page is named, recovered, and answered by the model", async () => {
  const server = await startServer();
  const id = await server.create({ agent: "demo", title: "on-a-zeroed-page" });
  const prompt = (text) => server.api("POST", `/conversations/${id}/prompts`, { id: text, text });
  await prompt("First");
  await expect.poll(async () => (await server.turns(id))[0].status).not.toBe("queued");
  await server.stop("SIGTERM");
  spoilPagesWith(server.dataDir, "on-a-zeroed-page", 0);

  const named = expect.stringContaining("the title and settings of 1 conversation");
  const file = join(server.home, "saved.gz");
  expect(await server.command(["doctor"])).toMatchObject({ code: 1, stdout: named });
  expect(await server.command(["backup", file])).toMatchObject({ code: 2, stdout: named });
  expect(await server.command(["rollback", file])).toMatchObject({ code: 0, stdout: named });

  await server.start();
  expect(texts(await server.messages(id))).toContain("First");
  await prompt("Second");
  const unset = { status: "failed", error: expect.stringContaining('"model" is not set up') };
  await expect.poll(async () => (await server.turns(id)).at(-1)).toMatchObject(unset);

  const model = await MockModel.start();
  onTestFinished(() => model.close());
  await server.api("PUT", "/settings/model", { url: model.env.REJOIN_MODEL_URL, model: "mock" });
  await prompt("Third");
  (await model.calls.take()).say("It goes on");
  await expect.poll(async () => texts(await server.messages(id))).toContain("It goes on");
});
