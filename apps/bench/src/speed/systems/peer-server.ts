import { type ChildProcess, fork } from "node:child_process";
import { endChild, freePort, makeScratchFolder, removeFolder, untilPrinted } from "@rejoin/testing";
import { cpuMsOfFamily } from "../cpu.ts";
import { MEMORY_PROBE_FLAGS, memoryAfterCollecting } from "../memory.ts";
import type { Server } from "./system.ts";

/** Runs a script of `peer-servers`, which takes a port and keeps any data in its working folder. */
export async function launchPeer(script: string, env: NodeJS.ProcessEnv = {}): Promise<Server> {
  const home = makeScratchFolder();
  const port = await freePort();
  let child: ChildProcess | undefined;
  const pid = (): number => child?.pid ?? Number.NaN;
  const start = async (): Promise<void> => {
    child = fork(new URL(`../peer-servers/${script}`, import.meta.url), [`${port}`], {
      cwd: home,
      env: { HOME: home, NODE_ENV: "production", ...env },
      execArgv: ["--import", import.meta.resolve("tsx"), ...MEMORY_PROBE_FLAGS],
      silent: true,
    });
    await untilPrinted(child, /Listening/);
    child.stderr?.pipe(process.stderr);
  };
  await start();
  return {
    address: { url: `http://127.0.0.1:${port}` },
    create: async () => {},
    cpuMs: () => ({ server: cpuMsOfFamily(pid()), database: 0 }),
    memory: () => memoryAfterCollecting(pid(), home),
    stop: () => endChild(child, "SIGTERM"),
    start,
    async destroy() {
      await endChild(child, "SIGKILL");
      removeFolder(home);
    },
  };
}
