import { join } from "node:path";
import { DATABASE_AWAY, TestPostgres, TestServer, texts, writeTo } from "@rejoin/testing";
import { browserTest, expect, test } from "./fixtures.ts";

const onPostgres = browserTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  async postgres({}, use) {
    const postgres = await TestPostgres.start();
    await use(postgres);
    await postgres.destroy();
  },
  async server({ postgres }, use) {
    const server = await TestServer.start({ REJOIN_DATABASE_URL: postgres.url });
    await use(server);
    await server.destroy();
  },
});

onPostgres(
  "while PostgreSQL is away the page says that nothing can be saved",
  async ({ chat, page, server, postgres }) => {
    const id = await server.create({ agent: "demo" });
    await chat.open(id);
    server.expectedErrors = DATABASE_AWAY;
    await postgres.crash();
    const notice = page.getByRole("alert").filter({ hasText: "Nothing can be saved" });
    await expect(notice).toContainText("cannot reach its database");
    await chat.send("Meanwhile");
    await postgres.start();
    await expect(notice).toBeHidden();
    await expect.poll(async () => texts(await server.messages(id))).toContain("Meanwhile");
  },
);

test("the settings page shows the latest archive, and refuses a blank folder in plain words", async ({
  chat,
  page,
  server,
}) => {
  // Later than any archive that this shared server makes by itself.
  for (const day of ["01", "02"])
    writeTo(join(server.dataDir, `archives/2126-01-${day}T03-04-05.000Z-daily.jsonl.gz`), "-");
  await chat.goto("/settings");
  await page.getByLabel("Another folder").fill(" ");
  await chat.button("Add folder").click();
  await expect(page.getByRole("region", { name: "Transcripts" }).getByRole("alert")).toHaveText(
    "The folder must not be empty.",
  );
  const latest = page.getByRole("region", { name: "Archives" }).locator("time");
  await expect(latest).toHaveAttribute("datetime", "2126-01-02T03:04:05.000Z");
});
