import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, jsonl, type TestServer, writeTo } from "@rejoin/testing";
import { type Facts, hashFiles } from "./recording.ts";
import { runCommand } from "./release-server.ts";

const NOT_UTF8 = Buffer.from([0xff, 0x00, 0xfe, 0x0a]);

/** A session with a subagent and a sidecar, whose file is overwritten once and then grows. */
export async function storeTranscript(server: TestServer): Promise<Facts["transcript"]> {
  const root = join(server.home, ".claude/projects");
  const first = new ClaudeLines();
  const sessionId = first.id;
  const folder = join(root, "-app", sessionId);
  const file = `${folder}.jsonl`;
  const importAll = async (): Promise<Record<string, string>> => {
    await runCommand(server, "import");
    return hashFiles(root);
  };

  writeTo(file, Buffer.concat([Buffer.from(first.chat("Count the wombats", "Three.")), NOT_UTF8]));
  writeTo(join(folder, "subagents/agent-a.jsonl"), new ClaudeLines({ sessionId }).chat("Check the burrows", "Empty."));
  writeTo(join(folder, "tool-results/long.txt"), "Output that was spilled.\n");
  const firstRevision = await importAll();

  const second = new ClaudeLines({ sessionId });
  const usage = { input_tokens: 10, output_tokens: 4 };
  writeTo(file, jsonl(second.user("Count the numbats"), second.call("task", "Agent", {})));
  await importAll();
  const result = second.result("task", "Empty.", {}, { toolUseResult: { agentId: "a" } });
  appendFileSync(file, jsonl(result, second.assistant("Four.", { usage })));
  const secondRevision = await importAll();

  await storeRenumberedSession(server);
  const { conversationId } = await server.api("GET", `/transcripts/${sessionId}`);
  return { sessionId, conversationId, revisions: [firstRevision, secondRevision] };
}

/** A rewrite that gives the same records new ids leaves aliases from those to the stored messages. */
async function storeRenumberedSession(server: TestServer): Promise<void> {
  const root = join(server.home, "renumbered");
  const sessionId = randomUUID();
  for (const _ of ["original", "rewrite"]) {
    writeTo(join(root, "-app", `${sessionId}.jsonl`), new ClaudeLines({ sessionId }).chat("Count the dingoes", "Two."));
    await runCommand(server, "import", "--root", `claude=${root}`);
  }
}
