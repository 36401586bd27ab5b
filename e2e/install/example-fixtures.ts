import { expect, watchfulTest } from "../fixtures.ts";
import { ExampleApp } from "./example-app.ts";

export function view(page) {
  const press = (name) => page.getByRole("button", { name }).click();
  return {
    press,
    status: page.getByRole("status"),
    shows: (...texts) => expect.poll(() => page.getByRole("article").allTextContents()).toEqual(texts),
    chats: page.getByRole("list", { name: "Your chats" }).getByRole("link"),
    async signIn(app, name) {
      await page.goto(app.url);
      await page.getByLabel("Name").fill(name);
      await press("Sign in");
      await page.waitForURL(/chat/);
    },
    async send(text) {
      await expect(page.getByRole("button", { name: "Send" })).toBeEnabled();
      await page.getByLabel("Message").fill(text);
      await press("Send");
    },
  };
}

export const test = watchfulTest.extend({
  aiSdk: [7, { option: true, scope: "worker" }],
  app: [
    async ({ aiSdk }, use) => {
      const app = new ExampleApp();
      try {
        await app.setUp(aiSdk);
        await use(app);
      } finally {
        await app.destroy();
      }
    },
    { scope: "worker", timeout: 900_000 },
  ],
  isServerless: [false, { option: true }],
  /** A new user's, in mid-answer. */
  async chat({ app, page, isServerless }, use) {
    await app.startBackend({ isServerless });
    const [chat, user] = [view(page), crypto.randomUUID()];
    await chat.signIn(app, user);
    const id = page.url().split("/").at(-1);
    await chat.send("Hello");
    const call = (await app.model.calls.take()).say("One");
    await chat.shows("Hello", "One");
    await expect(chat.chats).toHaveText(["Hello"]);
    const openTab = async () => {
      const tab = await page.context().newPage();
      await tab.goto(page.url());
      return view(tab);
    };
    await use({
      ...chat,
      id,
      user,
      call,
      openTab,
      wake: () => page.evaluate(() => window.dispatchEvent(new Event("online"))),
    });
  },
});
