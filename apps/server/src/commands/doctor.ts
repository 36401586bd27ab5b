import { findHost, type Pairing, readPairing } from "@rejoin/link/node";
import type { Finding } from "@rejoin/protocol";
import { findServer } from "../server-address.ts";
import { assertHasData, hasDatabase, hasServer, withServer } from "./job-server.ts";
import { connect, type RemoteOptions, report } from "./remote.ts";

/** One check reads the whole database. */
const DEADLINE_MS = 280_000;

export async function doctor(options: RemoteOptions): Promise<void> {
  const checks = await examine(options).catch((error: Error): Finding[] => [
    { name: "Server", state: "failure", detail: error.message },
  ]);
  const ok = checks.every(({ state }) => state !== "failure");
  const lines = checks.map(({ name, state, detail }) => `${state.padEnd(8)} ${name.padEnd(14)} ${detail}`);
  report(options, { ok, checks }, lines.join("\n"));
  if (!ok) process.exitCode = 1;
}

async function examine(options: RemoteOptions): Promise<Finding[]> {
  const pairing = readPairing(options.dataDir);
  if (pairing && !hasDatabase(options) && !(await hasServer(options))) return [await examineHost(options, pairing)];
  await assertHasData(options);
  return withServer(options, async (isOwn) => {
    const server: Finding = isOwn
      ? {
          name: "Server",
          state: "warning",
          detail: 'None is running on this data folder. Start one with "rejoin serve".',
        }
      : { name: "Server", state: "ok", detail: `Running at ${findServer(options.dataDir, process.env).url}.` };
    const { checks } = await connect(options).call("diagnose", {}, { signal: AbortSignal.timeout(DEADLINE_MS) });
    return [server, ...checks];
  });
}

async function examineHost({ dataDir }: RemoteOptions, { name, url }: Pairing): Promise<Finding> {
  const host = await findHost(dataDir);
  host?.letGo();
  const words = `This machine is "${name}" to ${url}, which says whether it is connected.`;
  return host
    ? { name: "Host", state: "ok", detail: `${words} Its host is process ${host.pid}.` }
    : { name: "Host", state: "failure", detail: `${words} Its host is not running. Start it with "rejoin host".` };
}
