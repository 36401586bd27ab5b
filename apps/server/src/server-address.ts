import { Api } from "@rejoin/client";
import { readAddress, readPairing, type ServerAddress } from "@rejoin/link/node";
import { routes } from "@rejoin/protocol";
import * as z from "zod";

/** The server that REJOIN_URL names, if it is set. */
export function namedServer({ REJOIN_URL, REJOIN_TOKEN }: NodeJS.ProcessEnv): ServerAddress | undefined {
  if (!REJOIN_URL) return undefined;
  const isUrl = URL.canParse(REJOIN_URL) && /^https?:$/.test(new URL(REJOIN_URL).protocol);
  if (!isUrl) throw new Error("REJOIN_URL must be an http or https URL, such as http://localhost:4280.");
  if (!REJOIN_TOKEN) throw new Error("REJOIN_URL is set, so REJOIN_TOKEN must be too.");
  return { url: REJOIN_URL, token: REJOIN_TOKEN };
}

export function findServer(dataDir: string, env: NodeJS.ProcessEnv): ServerAddress {
  const address = namedServer(env) ?? readAddress(dataDir);
  if (address) return address;
  const pairing = readPairing(dataDir);
  if (pairing)
    throw new Error(`This machine is a host of ${pairing.url}. For this command, set REJOIN_URL and REJOIN_TOKEN.`);
  throw new Error(`No server is running on ${dataDir}. Start one with "rejoin serve".`);
}

/** On a machine that has been paired, its own key is enough for its own panes. */
export function findServerForPanes(dataDir: string, env: NodeJS.ProcessEnv): ServerAddress {
  const pairing = !env.REJOIN_URL && !readAddress(dataDir) && readPairing(dataDir);
  return pairing ? { url: pairing.url, token: pairing.key } : findServer(dataDir, env);
}

/** A server that was killed leaves its address behind, so the address alone proves nothing. It may be of any release. */
export async function isServerRunning(dataDir: string): Promise<boolean> {
  const address = readAddress(dataDir);
  if (!address) return false;
  return new Api(address).callRoute({ ...routes.getSession, reply: z.unknown() }, {}).then(
    () => true,
    () => false,
  );
}
