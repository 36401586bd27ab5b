import { join } from "node:path";
import { TestServer } from "@rejoin/testing";
import { HOST } from "./recording.ts";

export const PUSH_ORIGIN = "https://push.invalid";

const RENAME_HOST = `
  import { syncBuiltinESMExports } from "node:module";
  import os from "node:os";
  os.hostname = () => "${HOST}";
  syncBuiltinESMExports();`;

/** Not started. Unlike other tests' servers it gets no ready-made database, since the release must make its own. */
export function releaseServer(checkout: string, env: NodeJS.ProcessEnv = {}): TestServer {
  const server = new TestServer({ TZ: "UTC", REJOIN_PUSH_ORIGINS: PUSH_ORIGIN, ...env });
  server.program = join(checkout, "apps/server/dist/rejoin.js");
  server.nodeFlags.push("--import", `data:text/javascript,${encodeURIComponent(RENAME_HOST)}`);
  return server;
}

/** Gives what it printed. */
export async function runCommand(server: TestServer, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await server.command(args);
  if (code !== 0) throw new Error(`rejoin ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}
