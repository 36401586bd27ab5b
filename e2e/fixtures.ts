import { test as base, expect } from "@playwright/test";
import { assertNoBackgroundErrors, FaultProxy, failTestUnless, MockModel, TestServer } from "@rejoin/testing";
import { ChatPage } from "./chat-page.ts";
import { startStack } from "./proxied/stack.ts";

export { expect };

TestServer.isShortLived = true;

/** Fails on an error in the background: one that a server, a page or a panel logs or leaves uncaught. */
export const watchfulTest = base.extend({
  // Automatic fixtures end last, so these two see the errors of all the others.
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  testsErrors: [({}, use) => use().then(assertNoBackgroundErrors), { auto: true }],
  // biome-ignore lint/correctness/noEmptyPattern: as above.
  workersErrors: [({}, use) => use().then(assertNoBackgroundErrors), { auto: true, scope: "worker" }],

  /** A test that makes a page throw sets `expected` to match that. */
  // biome-ignore lint/correctness/noEmptyPattern: as above.
  async pageErrors({}, use) {
    const report = (error) => failTestUnless(pageErrors.expected)(error);
    // React logs what an error boundary catches. The browser's own lines, such as a failed request's, have no arguments.
    const isLoggedError = (line) => line.type() === "error" && line.args().length > 0;
    const watch = (context) =>
      context
        .on("weberror", (thrown) => report(thrown.error()))
        .on("console", (line) => isLoggedError(line) && report(line.text()));
    const pageErrors = { expected: null, watch };
    await use(pageErrors);
  },

  context: ({ context, pageErrors }, use) => use(pageErrors.watch(context)),

  /** A page in a browser of its own, which is not signed in. */
  async otherDevice({ browser, pageErrors }, use) {
    const context = pageErrors.watch(await browser.newContext());
    await use(await context.newPage());
    await context.close();
  },
});

/** A signed-in page that reaches a `server` through a faulty link. */
export const browserTest = watchfulTest.extend({
  isProxied: [false, { option: true, scope: "worker" }],

  async network({ server }, use) {
    const network = await FaultProxy.start(server.proxyUrl ?? server.url);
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
  },
});

/** With the production build on the embedded database, or between nginx and PgBouncer. The tests of one call share it, within a worker. */
export const testWithOwnServer = () =>
  browserTest.extend({
    server: [
      async ({ isProxied }, use) => {
        const stack = isProxied ? await startStack() : undefined;
        const server = stack?.servers[0] ?? (await TestServer.start());
        await use(Object.assign(server, { proxyUrl: stack?.nginx.url }));
        await (stack ?? server).destroy();
      },
      { scope: "worker" },
    ],
  });

export const test = testWithOwnServer();

export const ofType = (frames, type) => frames.filter((frame) => frame.type === type);
export const dispositions = (network) => ofType(network.fromServer, "subscribed").map(({ disposition }) => disposition);

/** For a test of what a new Rejoin shows, on a server that other tests have used. */
export async function deleteConversations(server) {
  for (let listed = [{}]; listed.length > 0; ) {
    listed = (await server.api("GET", "/conversations")).conversations;
    for (const { id } of listed) await server.request("DELETE", `/conversations/${id}`);
  }
}
