import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import {
  AGENTS_BIN,
  agentVariables,
  COMMAND,
  MockProvider,
  TestServer,
  TestViewer,
  writeProgram,
  writeTo,
} from "@rejoin/testing";
import { expect, watchfulTest as test } from "../fixtures.ts";

const CLAUDE = join(AGENTS_BIN, `../@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/claude`);
const DOCS = readFileSync(new URL("../../docs/terminals.md", import.meta.url), "utf8");
const [script, settings] = [...DOCS.matchAll(/```\w+\n(.*?)```/gs)].slice(-2).map(([, code]) => code);

test("the documented hook pins Claude Code's live session", async () => {
  test.skip(!process.env.REJOIN_TEST_ISOLATED, "Claude Code runs only where there is no network.");
  const provider = await MockProvider.start();
  const server = await TestServer.start((home) => {
    const variables = agentVariables(home, provider.url);
    writeTo(join(home, ".claude/pin-session.sh"), script);
    writeTo(join(home, ".claude/settings.json"), settings);
    writeTo(join(home, ".profile"), `PATH="$HOME/bin:${variables.PATH}"`);
    writeProgram(join(home, "bin"), "rejoin", `exec node "${COMMAND}" "$@"`);
    writeProgram(join(home, "bin"), "claude", `exec "${CLAUDE}" "$@"`);
    return variables;
  });
  try {
    const id = await server.create({ workspace: realpathSync(server.home) });
    const command = "claude -p Hello --output-format json";
    const { pane } = await server.api("POST", `/conversations/${id}/panes`, { pane: "main", command });
    (await provider.calls.take()).say("Hello.").finish();
    const [, sessionId] = await (await TestViewer.open(server, pane.id)).shows(/"session_id":"([\w-]+)"/);
    const [{ restoreCommand }] = (await server.api("GET", "/tree")).conversations;
    expect(restoreCommand).toBe(`claude --resume ${sessionId}`);
  } finally {
    await server.destroy("SIGTERM");
    provider.close();
  }
});
