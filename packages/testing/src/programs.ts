import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { chromium } from "@playwright/test";
import which from "which";

const onPath = (name: string): string | null => which.sync(name, { nothrow: true });

export function findChromium(): string | undefined {
  const candidates = [
    process.env.REJOIN_TEST_CHROMIUM,
    ...["chromium", "chromium-browser", "google-chrome"].map(onPath),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    chromium.executablePath(),
  ];
  return candidates.find((path): path is string => Boolean(path && existsSync(path)));
}

/** None is looked for if a browser has been named. */
export function findHeadlessShell(): string | undefined {
  return process.env.REJOIN_TEST_CHROMIUM ? undefined : (onPath("chromium-headless-shell") ?? undefined);
}

/** Only a benchmark's peer needs it. */
export function findRedis(): string | undefined {
  return onPath("redis-server") ?? undefined;
}

/** Debian keeps these in a folder that only root has on its PATH. */
export function requireDaemon(name: "nginx" | "pgbouncer"): string {
  const path = onPath(name) ?? join("/usr/sbin", name);
  if (existsSync(path)) return path;
  throw new Error(`${name} was not found. On Debian, install the packages nginx and pgbouncer.`);
}

/** The folder that holds `initdb` and `postgres`. Debian and Homebrew both keep it off the PATH. */
export function findPostgres(): string | undefined {
  const versionsIn = (parent: string, name: RegExp): string[] =>
    (existsSync(parent) ? readdirSync(parent) : [])
      .filter((entry) => name.test(entry))
      .sort()
      .reverse()
      .map((entry) => join(parent, entry, "bin"));
  const initdb = onPath("initdb");
  const candidates = [
    process.env.REJOIN_TEST_POSTGRES_BIN,
    ...versionsIn("/usr/lib/postgresql", /^\d+$/),
    ...["/opt/homebrew/opt", "/usr/local/opt"].flatMap((parent) => versionsIn(parent, /^postgresql@/)),
    initdb && dirname(realpathSync(initdb)),
  ];
  return candidates.find((folder): folder is string => Boolean(folder && existsSync(join(folder, "initdb"))));
}
