import { expect, test } from "vitest";
import { commandResultOf, describeCall } from "../src/tool-calls.ts";

test.each([
  [{ name: "Bash", title: "Bash: npm test", input: { command: "npm test" } }, "npm test"],
  [{ name: "execute", title: "`npm test`", input: { command: "npm test", description: "Run" } }, "npm test"],
  [{ name: "shell", input: { command: ["bash", "-lc", "cd /app && npm test"] } }, "npm test"],
  [{ name: "exec_command", input: { cmd: "cat <<EOF\nwords\nEOF" } }, "cat <<EOF …"],
  [{ name: "Read", input: { file_path: "/app/src/a.ts" } }, "Read src/a.ts"],
  [{ name: "read", state: "running", input: { filePath: "/app/src/a.ts" } }, "Reading src/a.ts"],
  [{ name: "Edit", state: "failed", input: { file_path: "/app/src/a.ts" } }, "Editing src/a.ts"],
  [{ name: "Grep", input: { pattern: "TODO", path: "/app" } }, "Searched for TODO"],
  [{ name: "shell", input: { command: ["git", "commit", "-m", "two words"] } }, 'git commit -m "two words"'],
  [{ name: "mcp__github__create_issue" }, "github: create issue"],
  [{ name: "ls", input: { path: "/app/src" } }, "Listed app/src"],
  [{ name: "constructor", title: "Its own words", input: { query: "q" } }, "Its own words"],
  [{ name: "Bash", input: { command: { nested: true } } }, "Bash"],
])("%j reads as %s", (call, words) => {
  expect(describeCall({ state: "completed", ...call })).toBe(words);
});

test.each([
  ["failed", "Exit code 2\nboom", "boom", 2],
  [
    "failed",
    "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 1\nOriginal token count: 2\nOutput:\nboom",
    "boom",
    1,
  ],
  ["completed", "Exit code: 0\nWall time: 1 seconds\nOutput:\nfine", "fine", 0],
  ["failed", "boom\nCommand exited with code 127", "boom", 127],
  ["failed", "boom\nExit Code: 3\nProcess Group PGID: 12", "boom", 3],
  ["completed", "```console\nfine\n```", "fine", undefined],
  ["completed", "Exit code 2\nis only what it printed", "Exit code 2\nis only what it printed", undefined],
])("a command that %s with %j", (state, given, output, exitCode) => {
  expect(commandResultOf({ name: "Bash", state, output: given })).toEqual({ output, exitCode });
});
