import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { codexLines, makeScratchFolder, removeFolder, writeTo } from "@rejoin/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { probe } from "../src/index.ts";

const id = randomUUID();
let home;
beforeEach(() => {
  home = makeScratchFolder();
});
afterEach(() => removeFolder(home));
const ask = async (agent, sessionId, env = {}, configDir) =>
  (await probe(agent, sessionId, { home, env }, configDir)).existence;

test("looks in the flag's folder, else the variable's, else the home's, and a blank one is unset", async () => {
  writeTo(join(home, `.claude/projects/any name/${id}.jsonl`), "");
  const other = join(home, "other");
  writeTo(join(other, `projects/-app/${id}/subagents/${id}.jsonl`), "");
  expect(await ask("claude", id, { CLAUDE_CONFIG_DIR: " " }, "")).toBe("present");
  expect(await ask("claude", id, { CLAUDE_CONFIG_DIR: other })).toBe("absent");
  expect(await ask("claude", id, { CLAUDE_CONFIG_DIR: other }, join(home, ".claude"))).toBe("present");
});

test("a relative folder is indeterminate, and is not repeated", async () => {
  const answer = await probe("claude", id, { home, env: { CLAUDE_CONFIG_DIR: "secret" } });
  expect(answer).toEqual({ existence: "indeterminate", detail: expect.not.stringContaining("secret") });
});

test("a store that is missing or empty proves nothing, and nor does an agent with no probe", async () => {
  expect(await ask("claude", id)).toBe("indeterminate");
  mkdirSync(join(home, ".claude/projects"), { recursive: true });
  expect([await ask("claude", id), await ask("pi", id), await ask("claude", "../title")]).toEqual([
    "indeterminate",
    "indeterminate",
    "absent",
  ]);
});

test("an unreadable folder does not stop the search, but rules out `absent`", async () => {
  writeTo(join(home, `.claude/projects/z/${id}.jsonl`), "");
  // A link to itself cannot be listed, even by root.
  symlinkSync("a", join(home, ".claude/projects/a"));
  expect([await ask("claude", id), await ask("claude", randomUUID())]).toEqual(["present", "indeterminate"]);
});

test.each([
  `sessions/2026/01/02/${codexLines.nameOf(id)}.zst`,
  `archived_sessions/${codexLines.nameOf(`${id}_${randomUUID()}`)}`,
])("Codex's %s is present until it is deleted", async (name) => {
  mkdirSync(join(home, ".codex/sessions/2026"), { recursive: true });
  const path = writeTo(join(home, ".codex", name), "");
  expect(await ask("codex", id)).toBe("present");
  rmSync(path);
  expect([await ask("codex", id), await ask("codex", "a thread's name")]).toEqual(["absent", "indeterminate"]);
});
