import { createHash } from "node:crypto";
import { appendFileSync, createReadStream, rmSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, jsonl, TestServer, texts, writeTo } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";

const hashOf = async (path) => (await createReadStream(path).pipe(createHash("sha256")).toArray())[0];

test("a file of 600 MiB, with a line of 20 MiB, is backed up and restored whole", async () => {
  const server = await TestServer.start();
  onTestFinished(() => server.destroy());
  const lines = new ClaudeLines();
  const path = writeTo(
    join(server.home, `.claude/projects/-app/${lines.id}.jsonl`),
    lines.chat("x".repeat(20 * 2 ** 20)),
  );
  for (let n = 0; n < 580; n++) appendFileSync(path, jsonl({ type: "progress", n, data: "y".repeat(2 ** 20) }));
  appendFileSync(path, lines.chat("last"));
  const original = await hashOf(path);
  expect(await server.command(["import", "--json"])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^Importing: 0 of 1 files/),
  });
  const { conversationId } = await server.api("GET", `/transcripts/${lines.id}`);
  expect(texts(await server.messages(conversationId))).toEqual([
    expect.stringMatching(/\[Cut: .* in the backup.\]$/),
    "last",
  ]);
  rmSync(path);
  await server.api("POST", `/transcripts/${lines.id}/restore`);
  expect(await hashOf(path)).toEqual(original);
});
