import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { ManualClock, makeScratchFolder, removeFolder, writeTo } from "@rejoin/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { PROJECT_LIFETIME_MS, ProjectResolver } from "../src/project/project-resolver.ts";
import { remoteKey } from "../src/project/remote-key.ts";

let home, repo, clock, resolver;
const git = (...args) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
    cwd: repo,
    env: { PATH: process.env.PATH, HOME: home },
    stdio: "pipe",
  });

beforeEach(() => {
  home = realpathSync(makeScratchFolder());
  repo = join(home, "repo");
  mkdirSync(join(repo, "src"), { recursive: true });
  clock = new ManualClock();
  resolver = new ProjectResolver(
    { home, env: { PATH: `${home}/bin:${process.env.PATH}`, GIT_DIR: "/elsewhere" } },
    clock,
  );
});
afterEach(() => removeFolder(home));

test.each([
  "https://user:secret@Example.com:8443/team/app.git/",
  "https://example.com/team/app?token=secret",
  "ssh://git@example.com:2222/team/app",
  "ssh://git@ssh.example.com:443/team/app",
  "git://example.com/team/app.git",
  "git@example.com:team/app.git",
  "git@example.com:/team/app.git",
  "user:secret@example.com:team/app",
  "work:team/app.git",
  "git@included:team/app",
])("%s has the one key", async (origin) => {
  writeTo(join(home, ".ssh/config"), "Include more/*\nHost work\n  hostname example.com\n");
  writeTo(join(home, ".ssh/more/one"), "Host included\n  HostName example.com\n");
  expect(await remoteKey(origin, home)).toBe("example.com/team/app");
});

test.each(["/srv/app.git", "../app", "file:///srv/app", "C:\\app", "ext::ssh host", "https://example.com", "./a:b"])(
  "%s has none",
  async (origin) => {
    expect(await remoteKey(origin, home)).toBeNull();
  },
);

test("each change to a repository is noticed at once, and has its reason", async () => {
  const reasonAfter = async (...args) => {
    git(...args);
    const { kind, key, reason } = await resolver.resolve(join(repo, "src"));
    return `${kind} ${key ?? reason}`;
  };
  expect(await reasonAfter("--version")).toMatch(/^standalone .*not in a git repository/);
  expect(await reasonAfter("init")).toMatch(/^standalone .*no origin/);
  expect(await reasonAfter("remote", "add", "origin", "/srv/app")).toMatch(/^standalone .*not a URL/);
  expect(await reasonAfter("remote", "set-url", "origin", "git@example.com:a/b")).toBe("remote example.com/a/b");
  expect(await reasonAfter("remote", "set-url", "--add", "origin", "git@example.com:c/d")).toMatch(
    /^standalone .*several/,
  );
});

test("worktrees share a local root", async () => {
  git("init");
  git("commit", "--allow-empty", "-m", "first");
  git("worktree", "add", "../other");
  expect(await resolver.resolve(join(home, "other"))).toEqual({ ...(await resolver.resolve(repo)), localRoot: repo });
});

test("a folder that is unknown or gone is orphaned", async () => {
  for (const folder of [null, join(home, "gone"), "relative", writeTo(join(home, "a-file"), "")]) {
    expect(await resolver.resolve(folder)).toMatchObject({ kind: "orphaned", key: null, reason: expect.any(String) });
  }
});

test("an answer is kept, and ages out", async () => {
  git("init");
  git("remote", "add", "origin", "work:a/b");
  expect((await resolver.resolve(repo)).key).toBe("work/a/b");
  writeTo(join(home, ".ssh/config"), "Host work\nHostName example.com\n");
  expect((await resolver.resolve(repo)).key).toBe("work/a/b");
  clock.advance(PROJECT_LIFETIME_MS + 1);
  expect((await resolver.resolve(repo)).key).toBe("example.com/a/b");
});

test("a failing git is tried three times and reported, and that is not remembered", async () => {
  git("init");
  const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const calls = join(home, "calls");
  const script = `#!/bin/sh\necho >> "${calls}"\n[ $(wc -l < "${calls}") -gt 4 ] && exec "${real}" "$@"\necho "fatal: busy" >&2; exit 128\n`;
  chmodSync(writeTo(join(home, "bin/git"), script), 0o755);
  await expect(resolver.resolve(repo)).rejects.toThrow("fatal: busy");
  expect(readFileSync(calls, "utf8")).toHaveLength(3);
  expect((await resolver.resolve(repo)).reason).toMatch(/no origin/);
});
