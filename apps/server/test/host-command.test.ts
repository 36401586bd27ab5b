import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { markOfVariables } from "@rejoin/link/node";
import { COMMAND } from "@rejoin/testing";
import { expect, test } from "vitest";
import { readHostCommand } from "../src/host/host-command.ts";
import { usualDataDir } from "../src/paths.ts";

test.each([
  [["host"], { command: "host", dataDir: usualDataDir() }],
  [["host", "--data-dir", "a b"], { command: "host", dataDir: "a b" }],
  [["host", "--data-dir=~/a"], { command: "host", dataDir: `${homedir()}/a` }],
  [["service", "run-host", "/a.json"], { command: "run-host", settingsPath: "/a.json" }],
])("%j starts a host without the full parser", (args, command) => {
  expect(readHostCommand(args)).toEqual(command);
});

test.each([
  "serve",
  "host --help",
  "host more",
  "host --data-dir",
  "host --data-dir=",
  "host --data-dir a --help",
  "service run /a.json",
  "service run-host",
  "service run-host --help",
])("%s is left to the full parser", (line) => {
  expect(readHostCommand(line.split(" "))).toBeUndefined();
});

test("the built command loads only a few KB before it becomes a host", () => {
  const files = new Set([COMMAND]);
  let size = 0;
  for (const file of files) {
    const text = readFileSync(file, "utf8");
    size += text.length;
    for (const [, name = ""] of text.matchAll(/(?:from|import) "(\.\/.*?)"/g)) files.add(join(dirname(file), name));
  }
  expect(size).toBeLessThan(20_000);
});

test("a host is out of date when pi's folder changes, but not when only the terminal does", () => {
  const isSame = (name) => markOfVariables({ [name]: "a" }) === markOfVariables({ [name]: "b" });
  expect(["PI_CODING_AGENT_SESSION_DIR", "XDG_SESSION_ID"].map(isSame)).toEqual([false, true]);
});
