import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, jsonl, writeTo } from "@rejoin/testing";
import { expect, testWithOwnServer } from "../fixtures.ts";

const test = testWithOwnServer();

test("an edit that never finished says so, and a session leads to its background copy and back", async ({
  chat,
  page,
  server,
}) => {
  const [original, copy] = [new ClaudeLines(), new ClaudeLines()];
  const pathOf = ({ id }) => join(server.home, `.claude/projects/-app/${id}.jsonl`);
  const history = [
    original.user("Round the total."),
    original.call("edit", "Edit", { file_path: "total.ts", old_string: "sum", new_string: "round(sum)" }),
  ];
  writeTo(pathOf(original), jsonl(...history));
  await chat.goto("/");
  await chat.button("Back them up").click();
  await expect.poll(async () => (await server.request("GET", `/transcripts/${original.id}`)).status).toBe(200);
  await chat.open((await server.api("GET", `/transcripts/${original.id}`)).conversationId);
  await expect(chat.messages).toContainText(["Round the total.", /^Proposed for total.ts$/]);

  history.push(original.user("Are you there?"));
  const copied = history.map((line) => ({ ...line, sessionId: copy.id, sessionKind: "bg" }));
  const reply = copy.assistant("In the background.", {}, { parentUuid: history[2].uuid, sessionKind: "bg" });
  appendFileSync(pathOf(original), jsonl(history[2]));
  await expect(chat.messages).toContainText([/Editing total.ts.*unfinished/, "Are you there?"]);

  // The link is there before the session that it leads to.
  appendFileSync(pathOf(original), jsonl({ type: "continued-in", continuedInSessionId: copy.id }));
  await expect(chat.messages.last()).toHaveText("This session went on in another.");
  writeTo(pathOf(copy), jsonl(...copied, reply));
  await page.getByRole("link", { name: "Open that session" }).click();
  await expect(chat.messages).toContainText(["Are you there?", "began as a copy", "In the background."]);
  await page.getByRole("link", { name: "Open that session" }).click();
  await expect(chat.messages.last()).toContainText("went on in another");
});
