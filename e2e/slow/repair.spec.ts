import { appendFileSync, closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, jsonl, writeTo } from "@rejoin/testing";
import { expect, testWithOwnServer } from "../fixtures.ts";

const test = testWithOwnServer();

async function importSession(server) {
  const lines = new ClaudeLines();
  const root = join(server.home, `root of ${lines.id}`);
  const path = writeTo(
    join(root, `-app/${lines.id}.jsonl`),
    lines.chat("Fix the basket", "Done", "And the till", "Done"),
  );
  const importRoot = () => server.command(["import", "--root", `claude=${root}`]);
  await importRoot();
  async function damage() {
    appendFileSync(path, jsonl(lines.user("Go on", { parentUuid: "gone", timestamp: "2026-01-02T00:00:00Z" })));
    await importRoot();
    return readFileSync(path, "utf8");
  }
  return { root, path, damage, id: (await server.api("GET", `/transcripts/${lines.id}`)).conversationId };
}

test("damage is told of, repaired through a refusal and a lost reply, and undone", async ({
  chat,
  page,
  server,
  network,
}) => {
  const { id, path, damage } = await importSession(server);
  await chat.open(id);
  const damaged = await damage();
  const note = page.getByRole("status").filter({ hasText: "would forget the 2 turns before line 5" });
  await expect(note).toBeVisible();
  await chat.button("Repair").click();
  const dialog = page.getByRole("dialog");
  const confirm = dialog.getByRole("button", { name: "Repair" });
  await expect(dialog).toContainText("Link line 5 to line 4.");

  const writing = openSync(path, "a");
  await confirm.click();
  await expect(dialog.getByRole("alert")).toContainText("open in a terminal");
  closeSync(writing);
  expect(readFileSync(path, "utf8")).toBe(damaged);

  network.losingReplies = /\/repair$/;
  await confirm.click();
  await expect(dialog.getByRole("alert")).toContainText("could not be reached");
  network.losingReplies = null;
  await confirm.dblclick();
  await expect(dialog).toContainText("as copy 1");
  await expect(page.getByText("This session's file is damaged")).toBeHidden();
  expect((await server.api("GET", `/transcripts/${id}`)).revisions).toHaveLength(2);

  const repaired = readFileSync(path);
  appendFileSync(path, jsonl({ type: "last-prompt" }));
  await chat.button("Undo").click();
  await expect(dialog.getByRole("alert")).toContainText("has gone on since");
  writeFileSync(path, repaired);
  await chat.button("Undo").click();
  await expect(note).toBeVisible();
  expect(readFileSync(path, "utf8")).toBe(damaged);
});

test("the commands list damage, repair it, and say how to undo that", async ({ chat, server }) => {
  const { id, root, path, damage } = await importSession(server);
  const run = async (...words) => (await server.command(["transcript", ...words])).stdout;
  expect(await run("check", id)).toContain("No damage was found.");
  const damaged = await damage();
  await chat.open(id);
  await expect(chat.button("Repair")).toBeVisible();
  expect(await run("check")).toContain(`${id}  Fix the basket\n  Claude Code would forget the 2 turns`);
  expect(JSON.parse(await run("check", id, "--json")).problems).toMatchObject([{ kind: "link", line: 5 }]);
  expect(await run("repair", id, "--dry-run")).toContain("Link line 5 to line 4.\nNothing was changed.");
  expect(readFileSync(path, "utf8")).toBe(damaged);

  expect(await run("repair", id)).toContain(`restore ${id} --revision 1 --root '${root}' --replace`);
  await expect(chat.button("Repair")).toBeHidden();
  expect(await run("check")).not.toContain(id);
  expect(await run("repair", id)).toContain("Nothing needs repair");
});
