import { execFile } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  COMMAND,
  freePort,
  hostPidOf,
  isRunning,
  makeScratchFolder,
  removeFolder,
  seedEmbeddedDatabase,
  writeTo,
} from "@rejoin/testing";
import { onTestFinished } from "vitest";

const STAND_IN = fileURLToPath(new URL("service-manager.js", import.meta.url));

/** A home with an awkward name, on a machine that claims to be `platform`. Its PATH has the stand-ins and nothing else. */
export async function startServiceRig(platform) {
  const scratch = realpathSync(makeScratchFolder());
  const home = join(scratch, `O'Neil's "100%h" $HOME & <é東>`);
  const dataDir = join(home, "my data");
  const bin = join(scratch, "bin");
  mkdirSync(home);
  seedEmbeddedDatabase(dataDir);
  for (const tool of ["systemctl", "loginctl", "launchctl"]) {
    chmodSync(writeTo(join(bin, tool), `#!/bin/sh\nexec "${process.execPath}" "${STAND_IN}" ${tool} "$@"\n`), 0o755);
  }
  const pretend = writeTo(
    join(scratch, "pretend.cjs"),
    `Object.defineProperty(process, "platform", { value: "${platform}" });`,
  );
  const stateFile = join(home, "manager.json");

  const rig = {
    home,
    dataDir,
    bin,
    port: await freePort(),
    manager: () => (existsSync(stateFile) ? JSON.parse(readFileSync(stateFile, "utf8")) : {}),
    setManager: (changes) => writeTo(stateFile, JSON.stringify({ ...rig.manager(), ...changes })),
    rejoin: (args, env = {}) =>
      new Promise((resolve) => {
        const options = { cwd: home, env: { HOME: home, PATH: bin, ...env } };
        execFile(process.execPath, ["--require", pretend, COMMAND, ...args], options, (error, stdout, stderr) =>
          resolve({ code: error?.code ?? 0, stdout, stderr }),
        );
      }),
    install: (flags = [], env = {}) =>
      rig.rejoin(["service", "install", "--data-dir", "my data", "--port", `${rig.port}`, ...flags], env),
    status: async () => JSON.parse((await rig.rejoin(["service", "status", "--json"])).stdout),
  };
  onTestFinished(() => {
    const { server, host } = rig.manager();
    for (const pid of [server?.pid, host?.pid, hostPidOf(dataDir)])
      if (pid && isRunning(pid)) process.kill(pid, "SIGKILL");
    removeFolder(scratch);
  });
  return rig;
}
