// Builds the package when npm is about to pack it, link it, or install it from git.
import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";

const { npm_command: command, npm_config_global: isGlobal, npm_config_local_prefix: project = "." } = process.env;

// npm would link the command to a clone that it then deletes. It sets this variable while it prepares a clone.
if (isGlobal && process.env._PACOTE_NO_PREPARE_ && !process.env.npm_config_install_links) {
  console.error(
    'npm cannot install Rejoin globally from git. Clone it, run "npm pack", and install that file with -g.',
  );
  process.exit(1);
}

// npm also runs this after it has installed the checkout's own dependencies, which should not wait for a build.
const isOwnInstall = ["install", "ci"].includes(command) && !isGlobal && realpathSync(project) === realpathSync(".");
if (!isOwnInstall) {
  // On stderr, since scripts read the tarball's name from the stdout of `npm pack`.
  const build = ["scripts/turbo.js", "build", "--output-logs=errors-only"];
  process.exit(spawnSync(process.execPath, build, { stdio: ["ignore", 2, 2] }).status ?? 1);
}
