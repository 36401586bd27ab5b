// A running server leaves its address in the data folder, with a token that dies with it. Whoever can read that
// folder could read the database too, so this lets them in with no set-up and gives nothing away.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Api } from "@rejoin/client";
import * as z from "zod";

const ServerAddress = z.object({ url: z.string(), token: z.string() });
export type ServerAddress = z.infer<typeof ServerAddress>;

const fileIn = (dataDir: string): string => join(dataDir, "server.json");

/** Gives a function that withdraws it. */
export function publishAddress(dataDir: string, address: ServerAddress): () => void {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  writeFileSync(fileIn(dataDir), JSON.stringify(address), { mode: 0o600 });
  return () => {
    // Servers on PostgreSQL can share a folder, and it may be a later one's by now.
    if (readAddress(dataDir)?.token === address.token) rmSync(fileIn(dataDir));
  };
}

/** A power cut can leave the file empty, which is as good as none. */
export function readAddress(dataDir: string): ServerAddress | undefined {
  try {
    return ServerAddress.safeParse(JSON.parse(readFileSync(fileIn(dataDir), "utf8"))).data;
  } catch (error) {
    if (error instanceof SyntaxError || (error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

export function findServer(dataDir: string, { REJOIN_URL, REJOIN_TOKEN }: NodeJS.ProcessEnv): ServerAddress {
  if (REJOIN_URL) {
    const isUrl = URL.canParse(REJOIN_URL) && /^https?:$/.test(new URL(REJOIN_URL).protocol);
    if (!isUrl) throw new Error("REJOIN_URL must be an http or https URL, such as http://localhost:4280.");
    if (!REJOIN_TOKEN) throw new Error("REJOIN_URL is set, so REJOIN_TOKEN must be too.");
    return { url: REJOIN_URL, token: REJOIN_TOKEN };
  }
  const address = readAddress(dataDir);
  if (!address) throw new Error(`No server is running on ${dataDir}. Start one with "rejoin serve".`);
  return address;
}

/** A server that was killed leaves its address behind, so the address alone proves nothing. */
export async function isServerRunning(dataDir: string): Promise<boolean> {
  const address = readAddress(dataDir);
  if (!address) return false;
  return new Api(address).call("getSession", {}).then(
    () => true,
    () => false,
  );
}
