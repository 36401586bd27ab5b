import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { argvOf } from "../src/foreground.ts";
import { planLaunch } from "../src/launch-plan.ts";

const PANE = { pin: null, capture: null, initialCommand: null, initialState: null, hidden: false, closed: false };
const ON = { restorePanes: true, denylist: ["rm", "deploy"] };
const running = (...argv) => ({ argv, cwd: "/app" });
const opened = (initialCommand, initialState = "running") => ({ initialCommand, initialState });
const ALL = { pin: "pinned", capture: running("vim", "a"), initialCommand: "first" };

test.each([
  ["nothing known", {}, ON, { command: null }],
  ["an initial command that had ended", { initialCommand: "first" }, ON, { command: null }],
  ["one that had not", opened("first"), ON, { command: "first", isInitial: true }],
  ["one that is denied further on", opened("cd a&&/bin/rm b; serve"), ON, { command: null }],
  ["one that may have ended", opened("first", "unsure"), ON, { command: "first", heldBecause: expect.any(String) }],
  ["a denied name in a shell's code", { capture: running("sh", "-ec", "a;rm b") }, ON, { command: null, cwd: "/app" }],
  ["a capture beats the initial command", { ...ALL, pin: null }, ON, { command: "vim a", cwd: "/app" }],
  ["a pin beats both", ALL, ON, { command: "pinned" }],
  ["an empty pin is a shell", { ...ALL, pin: "" }, ON, { command: null }],
  ["a pin bypasses the denylist", { pin: "rm -r cache" }, ON, { command: "rm -r cache" }],
  ["a pin obeys the setting", ALL, { ...ON, restorePanes: false }, { command: null }],
  ["so does the rest", { ...ALL, pin: null }, { ...ON, restorePanes: false }, { command: null }],
  ["a hidden split runs nothing", { ...ALL, hidden: true }, ON, { command: null }],
  ["nor does a closed pane", { ...ALL, closed: true }, ON, { command: null }],
  [
    "a denied capture",
    { capture: running("/bin/rm", "a"), initialCommand: "rm a" },
    ON,
    { command: null, cwd: "/app" },
  ],
  ["a denied script", { capture: running("bash", "-e", "./deploy") }, ON, { command: null, cwd: "/app" }],
  ["a denied name as an argument", { capture: running("man", "rm") }, ON, { command: "man rm", cwd: "/app" }],
  ["a job that could not be captured", { capture: running(), initialCommand: "a" }, ON, { command: null, cwd: "/app" }],
])("%s", (_, pane, settings, launch) => {
  expect(planLaunch({ ...PANE, ...pane }, settings)).toEqual(launch);
});

test.each(["sh", "bash"])("%s gives a captured command the very same arguments", (shell) => {
  const awkward = [..."'\"\\$`!*?~#;&|<>(){}[]= \t\n%-a", "é", "😀", "{a,b}", "$(id)"];
  const word = fc.string({ unit: fc.constantFrom(...awkward), maxLength: 6 });
  fc.assert(
    fc.property(fc.array(word, { minLength: 1, maxLength: 20 }), (words) => {
      const { command } = planLaunch({ ...PANE, capture: running("printf", "%s\\0", ...words) }, ON);
      expect(String(execFileSync(shell, ["-c", command])).split("\0")).toEqual([...words, ""]);
    }),
    { seed: 6, numRuns: 100 },
  );
});

test.each([
  ["vim\0a b\0\0", ["vim", "a b", ""]],
  ["/my apps/tool\0", ["/my apps/tool"]],
  ["npm run dev".padEnd("node /bin/npm run dev ".length, "\0"), ["npm", "run", "dev"]],
  ["npm publish".padEnd("node /bin/npm publish --dry-run ".length, "\0"), []],
])("the command line %j", (cmdline, argv) => {
  expect(argvOf(cmdline, "node /bin/npm")).toEqual(argv);
});
