import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, createDatabase, TestServer, writeTo } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";

test("a repository is one project, whether its conversations are driven or imported, and whenever they began", async () => {
  const server = await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() });
  onTestFinished(() => server.destroy());
  const repository = join(server.home, "app");
  const git = (...args) => execFileSync("git", args, { cwd: repository, env: server.env, stdio: "pipe" });
  const projects = async () => (await server.api("GET", "/projects")).projects;
  mkdirSync(join(repository, "src"), { recursive: true });
  await server.api("PUT", "/coding-agents/mock", { label: "Mock", command: "true" });
  await server.create({ agent: "mock", workspace: repository });

  git("init");
  git("remote", "add", "origin", "git@example.com:team/app.git");
  await server.create({ agent: "mock", workspace: join(repository, "src") });
  const lines = new ClaudeLines({ cwd: repository });
  writeTo(join(server.home, `.claude/projects/-app/${lines.id}.jsonl`), lines.chat("hello", "hi"));
  await server.api("PUT", "/imports/roots", { roots: [{ agent: "claude", dir: "~/.claude/projects" }] });
  await expect.poll(projects).toContainEqual({ name: "example.com/team/app", conversations: 2 });

  await server.stop("SIGTERM");
  await server.start();
  await expect.poll(projects).toEqual([{ name: "example.com/team/app", conversations: 3 }]);
});
