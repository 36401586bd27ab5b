import { existsSync } from "node:fs";
import { Launchd } from "./launchd.ts";
import type { Job, ServiceManager } from "./manager.ts";
import { Systemd } from "./systemd.ts";

export function managerOf(job: Job): ServiceManager {
  if (process.platform === "linux") return new Systemd(job);
  if (process.platform === "darwin") return new Launchd(job);
  throw new Error(`A service needs Linux or macOS. On ${process.platform}, have a supervisor run "rejoin serve".`);
}

/** False for a service that has been upgraded without "rejoin service restart". Its server then keeps a host itself. */
export function hasHostService(): boolean {
  return existsSync(managerOf("host").file);
}
