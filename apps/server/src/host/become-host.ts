import { pathToFileURL } from "node:url";
import type { HostCommand } from "@rejoin/link/node";
import { HOST_PROGRAM } from "../paths.ts";

/** Makes this process a host. It ends the process when the host quits. */
export async function becomeHost(command: HostCommand): Promise<void> {
  process.argv.push(JSON.stringify(command));
  await import(pathToFileURL(HOST_PROGRAM).href);
}
