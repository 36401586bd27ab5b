// Runs before the tests. It installs what they need where it can, and otherwise fails and says what is missing.
import { spawnSync } from "node:child_process";
import which from "which";
import { findChromium, findHeadlessShell, findPostgres } from "./programs.ts";
import { buildEmbeddedTemplate } from "./templates.ts";

function run(...[command = "", ...args]: string[]): boolean {
  console.log(`$ ${command} ${args.join(" ")}`);
  return spawnSync(command, args, { stdio: "inherit" }).status === 0;
}

function aptInstall(name: string): boolean {
  if (!which.sync("apt-get", { nothrow: true })) return false;
  // `sudo -n` fails instead of asking for a password.
  const apt = [...(process.getuid?.() === 0 ? [] : ["sudo", "-n"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"];
  return run(...apt, "update", "-qq") && run(...apt, "install", "-qq", "--no-install-recommends", name);
}

if (!findChromium() && !aptInstall("chromium")) run("npx", "playwright", "install", "chromium", "--no-shell");
// The tests are only slower without it.
if (!process.env.REJOIN_TEST_CHROMIUM && !findHeadlessShell()) aptInstall("chromium-headless-shell");
if (!findPostgres() && !aptInstall("postgresql") && which.sync("brew", { nothrow: true })) {
  run("brew", "install", "postgresql@17");
}

const missing = [
  !findChromium() && "Chromium: install it or Chrome, or set REJOIN_TEST_CHROMIUM to its executable.",
  !findPostgres() && "PostgreSQL's server: install it, or set REJOIN_TEST_POSTGRES_BIN to the folder with initdb.",
].filter(Boolean);
if (missing.length) {
  console.error(["The tests cannot run without these, and they could not be installed:", ...missing].join("\n- "));
  process.exit(1);
}
await buildEmbeddedTemplate();
