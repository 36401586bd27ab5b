// Installs the real agents, once, and runs a command with no network but loopback, where the machine allows that.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AGENT_PACKAGES, AGENTS_FOLDER } from "./real-agents.ts";

const ISOLATE = ["--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

const stamp = join(AGENTS_FOLDER, "installed");
if (!existsSync(stamp)) {
  console.log(`Installing ${AGENT_PACKAGES.join(", ")}: about 1.3 GB.`);
  mkdirSync(AGENTS_FOLDER, { recursive: true });
  const flags = ["--prefix", AGENTS_FOLDER, "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", ...flags, ...AGENT_PACKAGES], { cwd: AGENTS_FOLDER, stdio: "inherit" });
  writeFileSync(stamp, "");
}

const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
const isolate = [...asRoot, ...ISOLATE];
const isIsolated = spawnSync("unshare", [...isolate, "true"]).status === 0;
if (!isIsolated) console.log("This machine gives no network namespace, so Claude Code is left out.");
const [command = "", ...args] = [...(isIsolated ? ["unshare", ...isolate] : []), ...process.argv.slice(2)];
const env = { ...process.env, REJOIN_TEST_ISOLATED: isIsolated ? "true" : "" };
process.exit(spawnSync(command, args, { env, stdio: "inherit" }).status ?? 1);
