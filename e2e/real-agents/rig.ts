import { execFile } from "node:child_process";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { AGENTS_BIN, agentVariables, MockProvider, TestServer, writeAgentSettings, writeTo } from "@rejoin/testing";
import { browserTest, expect } from "../fixtures.ts";

export const CLAUDE = join(AGENTS_BIN, `../@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/claude`);
export const CODEX = join(AGENTS_BIN, "codex");

export const birdsIn = (text) => [...new Set(text.match(/(?<=bird )\d+/g))].map(Number);

/** In the server's home. */
export function inTerminal(server, program, ...args) {
  const run = promisify(execFile)(program, args, { cwd: realpathSync(server.home), env: server.env });
  run.child.stdin.end();
  return run;
}

/** A server for each test, in a home where the agents are set up to ask a mock provider. */
export const test = browserTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  async provider({}, use) {
    const provider = await MockProvider.start();
    await use(provider);
    provider.close();
  },
  async server({ provider }, use) {
    const server = await TestServer.start((home) => {
      writeAgentSettings(home, provider.url);
      return agentVariables(home, provider.url);
    });
    await use(server);
    await server.stop("SIGTERM");
    await server.destroy();
  },
});

export function makeWorkspace(server) {
  const workspace = join(realpathSync(server.home), `app-${crypto.randomUUID().slice(0, 8)}`);
  mkdirSync(workspace);
  return workspace;
}

export async function startChat({ chat, page, server }, agent, text, files = {}) {
  const workspace = makeWorkspace(server);
  for (const [name, content] of Object.entries(files)) writeTo(join(workspace, name), content);
  await chat.goto("/?fresh=true");
  await page.getByRole("combobox", { name: "Agent" }).selectOption(agent);
  await page.getByLabel("Folder").fill(workspace);
  await chat.send(text);
  await page.waitForURL(/\/c\//);
  await chat.button("Trust this folder").click();
  return { workspace, id: new URL(page.url()).pathname.slice("/c/".length) };
}

export async function answer(chat, provider, text) {
  const call = await provider.calls.take();
  call.say(text).finish();
  await expect(chat.transcript.getByRole("article", { name: "assistant text" }).getByText(text)).toBeVisible();
  await expect(chat.button("Stop")).toBeHidden();
  return call.body;
}

export async function followOwnRoots(server) {
  const { roots } = await server.api("GET", "/imports");
  await server.api("PUT", "/imports/roots", { roots });
}

export const said = async (server, id) =>
  (await server.messages(id)).filter(({ kind }) => kind === "text").map(({ text }) => text);
