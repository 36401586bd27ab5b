import { createDatabase, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { PluginStorage } from "../src/panel/plugin-storage.ts";
import { startClient } from "./test-client.ts";

let server;
beforeAll(async () => {
  server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
});
afterAll(() => server.destroy());

const saved = async () => (await server.api("GET", "/plugins/usage/storage")).values;

async function open() {
  const device = await startClient(server);
  await device.untilConnection("online");
  const shelf = { text: "", read: () => shelf.text, write: (text) => Object.assign(shelf, { text }) };
  return { ...device, shelf, storage: PluginStorage.of(device.client, "usage", shelf) };
}

test("what is set or removed offline is sent when the link returns, with only the last value of a key", async () => {
  const { storage, shelf, goOffline, comeBack } = await open();
  await storage.write({ key: "gone", value: 1 });
  await goOffline();
  for (const write of [{ key: "a", value: 1 }, { key: "a", value: 2 }, { key: "gone" }]) await storage.write(write);
  comeBack();
  await expect.poll(() => shelf.text).toBe("");
  expect(await saved()).toEqual({ a: 2 });
});

test("a write that fails on a live link is read back meanwhile, and tried again", async () => {
  const { storage, proxy, clock } = await open();
  proxy.failing = /PATCH/;
  await storage.write({ key: "b", value: "later" });
  expect([(await storage.read()).b, (await saved()).b]).toEqual(["later", undefined]);
  proxy.restore();
  clock.advance(1000);
  await expect.poll(saved).toMatchObject({ b: "later" });
});

test("a write that is refused says why, and is not kept", async () => {
  const { storage, shelf } = await open();
  for (const length of [70_000, 200_000]) {
    await expect(storage.write({ key: "c", value: "x".repeat(length) })).rejects.toMatchObject({ code: "too_large" });
    expect(shelf.text).toBe("");
  }
});
