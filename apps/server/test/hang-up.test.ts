import { existsSync } from "node:fs";
import { join } from "node:path";
import { COMMAND, createDatabase, isRunning, MockAgent, runSql, TestServer } from "@rejoin/testing";
import { spawn } from "node-pty";
import { expect, onTestFinished, test } from "vitest";

test("closing the server's terminal is a clean quit", async () => {
  const url = await createDatabase();
  const server = new TestServer({ REJOIN_DATABASE_URL: url });
  const agent = await MockAgent.start();
  // At this level it logs as it quits, to a terminal that has gone.
  const env = { ...server.env, REJOIN_TOKEN: server.token, REJOIN_LOG_LEVEL: "info" };
  const terminal = spawn(process.execPath, [COMMAND, "serve", "--no-open", "--port", "0"], { env, cwd: server.home });
  onTestFinished(() => {
    if (isRunning(terminal.pid)) terminal.kill("SIGKILL");
    agent.close();
    return server.destroy();
  });
  terminal.onData((text) => {
    server.log += text;
  });
  await expect.poll(() => server.log).toContain("Sign in: ");
  server.url = /running at (\S+)/.exec(server.log)[1];
  await server.api("PUT", "/coding-agents/mock", { label: "Mock", command: agent.command });
  await server.api("POST", `/conversations/${await server.create({ agent: "mock" })}/prompts`, { id: "p", text: "Go" });
  await agent.prompts.take();

  const exited = new Promise(terminal.onExit);
  // Closes the terminal's own end, for which the kernel sends one SIGHUP, and then sends another, as a shell does.
  terminal.destroy();
  expect(await exited).toEqual({ exitCode: 0, signal: 0 });
  expect(await runSql(url, "select status from turns")).toEqual([{ status: "interrupted" }]);
  expect(existsSync(join(server.dataDir, "server.json"))).toBe(false);
});
