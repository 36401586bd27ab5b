import { test as base, expect } from "@playwright/test";
import { FaultProxy, MockModel, TestServer } from "@rejoin/testing";
import { ChatPage } from "./chat-page.ts";

export { expect };

/** A signed-in page that reaches a `server` through a faulty link. */
export const browserTest = base.extend({
  async network({ server }, use) {
    const network = await FaultProxy.start(server.url);
    await use(network);
    network.close();
  },

  async model({ server }, use) {
    const model = await MockModel.start();
    await server.api("PUT", "/settings/model", { url: model.url, model: "mock-model" });
    await use(model);
    await server.api("DELETE", "/settings/model");
    model.close();
  },

  async chat({ page, server, network }, use) {
    const chat = new ChatPage(page, network);
    const code = new URL((await server.api("POST", "/sign-in-links")).url).hash.slice(1);
    await page.request.post(`${network.url}/api/v1/session`, { data: { code } });
    await use(chat);
    expect(chat.errors).toEqual([]);
  },
});

/** With the production build on the embedded database. The tests of one call share it, within a worker. */
export const testWithOwnServer = () =>
  browserTest.extend({
    server: [
      // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
      async ({}, use) => {
        const server = await TestServer.start();
        await use(server);
        await server.destroy();
      },
      { scope: "worker" },
    ],
  });

export const test = testWithOwnServer();

export const ofType = (frames, type) => frames.filter((frame) => frame.type === type);
export const dispositions = (network) => ofType(network.fromServer, "subscribed").map(({ disposition }) => disposition);
