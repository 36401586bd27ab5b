import { untilStored } from "../browser-storage.ts";
import { expect, testWithOwnServer } from "../fixtures.ts";

const test = testWithOwnServer();

test("a closed project group that is opened offline lists its saved conversations", async ({ chat, page, server }) => {
  const visited = await server.create({ title: "Old but visited", workspace: "/oldest" });
  await Promise.all(Array.from({ length: 50 }, () => server.create({ workspace: "/filler" })));
  await server.create({ title: "Only listed", workspace: "/oldest" });
  for (const name of ["a", "b", "c", "d"]) await server.create({ workspace: `/${name}` });
  await chat.open(visited);
  for (const text of ["Only listed", "Old but visited", '"name":"/oldest"']) await untilStored(page, text);
  await chat.goOffline();
  await page.reload();

  const group = (await chat.list()).getByRole("region", { name: "oldest" });
  await group.getByRole("button", { expanded: false }).click();
  await expect(group.getByRole("link")).toHaveText(["Only listed", "Old but visited"]);
  await expect(group).not.toContainText("could not be loaded");
});
