import { Api } from "@rejoin/client";
import { namedServer, readAddress, readPairing, type ServerAddress } from "@rejoin/link/node";
import { routes } from "@rejoin/protocol";
import * as z from "zod";

export function findServer(dataDir: string, env: NodeJS.ProcessEnv): ServerAddress {
  const address = namedServer(env) ?? readAddress(dataDir);
  if (address) return address;
  const pairing = readPairing(dataDir);
  if (pairing)
    throw new Error(
      `This machine is a host of ${pairing.url}. For this command, set REJOIN_URL to that address, and REJOIN_TOKEN to a token from Settings → API tokens.`,
    );
  throw new Error(`No server is running on ${dataDir}. Start one with "rejoin serve".`);
}

/** On a machine that has been paired, its own key is enough for its own panes. */
export function findServerForPanes(dataDir: string, env: NodeJS.ProcessEnv): ServerAddress {
  const pairing = !env.REJOIN_URL && !readAddress(dataDir) && readPairing(dataDir);
  return pairing ? { url: pairing.url, token: pairing.key } : findServer(dataDir, env);
}

/** The address alone proves nothing, since another process may have the dead server's id. It may be of any release. */
export async function isServerRunning(dataDir: string): Promise<boolean> {
  const address = readAddress(dataDir);
  if (!address) return false;
  return new Api(address).callRoute({ ...routes.getSession, reply: z.unknown() }, {}).then(
    () => true,
    () => false,
  );
}
