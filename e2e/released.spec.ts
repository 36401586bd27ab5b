// What a person typed into a release's page, and had not sent, is still there after an upgrade.
import { TestServer, texts } from "@rejoin/testing";
import { RELEASES, readRecorded, unpackDataFolder } from "../apps/server/test/released/released-data.ts";
import { browserTest, expect } from "./fixtures.ts";

for (const release of RELEASES) {
  const test = browserTest.extend({
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async server({}, use) {
      const server = new TestServer();
      unpackDataFolder(release, server);
      await server.start();
      await use(server);
      await server.destroy("SIGTERM");
    },
    async storageState({ network }, use) {
      await use({ cookies: [], origins: [{ origin: network.url, ...readRecorded(release, "browser.json") }] });
    },
  });

  test(`release ${release}'s drafts are shown, and its unsent prompts are sent once`, async ({
    chat,
    page,
    server,
  }) => {
    const promptsIn = async (id) => texts((await server.messages(id)).filter(({ role }) => role === "user"));
    const titled = async (title) => (await server.api("GET", `/conversations?title=${title}`)).conversations;
    const draft = "A draft\nof two lines 🙂";

    await chat.open("typed");
    await expect(chat.composer).toHaveValue(draft);
    // The outbox sends in order, so once this has arrived, so has all that was there before.
    await chat.button("Send").click();
    await expect.poll(() => promptsIn("typed")).toEqual(["Unsent first", "Unsent second", draft]);
    const started = await titled("in a new chat");
    expect(started).toMatchObject([{ agent: "demo" }]);
    expect(await promptsIn(started[0].id)).toEqual(["Unsent in a new chat"]);
    expect(await titled("Refused")).toEqual([]);

    // Signing in clears what another user typed, so the page must still know whose this is.
    await chat.goto(`/sign-in${new URL((await server.api("POST", "/sign-in-links")).url).hash}`);
    await expect(chat.composer).toHaveValue("A draft on the start page");
    await expect(page.getByRole("article", { name: "Unsent prompt" })).toHaveText([/^Refused.*Not sent/]);
  });
}
