import { setTimeout as sleep } from "node:timers/promises";
import { Api } from "@rejoin/client";
import { pairRoute } from "@rejoin/link";
import { hashOfSecret, namedServer, newHostKey, type Pairing, readPairing, writePairing } from "@rejoin/link/node";
import { RejoinError } from "@rejoin/protocol";
import { lightFetch } from "./light-fetch.ts";

const TRIES = 3;
const RETRY_MS = 1000;

/** Pairs this machine with the server that the variables name, unless it has been already. With none, the last pairing stands. */
export async function ensurePaired(dataDir: string, env: NodeJS.ProcessEnv): Promise<Pairing> {
  const earlier = readPairing(dataDir);
  const named = namedServer(env);
  if (!named && earlier) return earlier;
  if (!named)
    throw new Error(
      "This machine has not been paired. Add it in Settings → Machines, and run the line that is shown there.",
    );

  const { url, token } = named;
  const tokenHash = hashOfSecret(token);
  const pairing =
    earlier?.tokenHash === tokenHash ? { ...earlier, url } : { ...(await spend(url, token)), url, tokenHash };
  writePairing(dataDir, pairing);
  return pairing;
}

/** The same key goes with each try, so a reply that is lost costs nothing. */
async function spend(url: string, token: string): Promise<Pick<Pairing, "id" | "name" | "key">> {
  const key = newHostKey();
  for (let tries = 1; ; tries++) {
    try {
      return { ...(await new Api({ url, fetch: lightFetch }).callRoute(pairRoute, { token, key })), key };
    } catch (error) {
      const { retryable, message } = RejoinError.from(error);
      if (!retryable || tries === TRIES) throw new Error(message, { cause: error });
      await sleep(RETRY_MS);
    }
  }
}
