// Runs Turborepo, installing the dependencies first if they are missing or stale.
// Plain JavaScript with no imports from npm, because it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const STAMP = "node_modules/.installed-lockfile";
const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1", NEXT_TELEMETRY_DISABLED: "1" };

function node(...args) {
  const { status } = spawnSync(process.execPath, args, { env, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

const lockfile = createHash("sha256").update(readFileSync("package-lock.json")).digest("hex");
if (!existsSync(STAMP) || readFileSync(STAMP, "utf8") !== lockfile) {
  console.log("Installing dependencies…");
  // npm hands its flags down to scripts, and those of `npm pack --dry-run` or `npm install -g` are not meant for this.
  const inThisFolder = ["--dry-run=false", "--global=false"];
  node(process.env.npm_execpath, "ci", "--include=dev", "--ignore-scripts", "--no-audit", ...inThisFolder);
  writeFileSync(STAMP, lockfile);
}
node("node_modules/turbo/bin/turbo", "run", ...process.argv.slice(2));
