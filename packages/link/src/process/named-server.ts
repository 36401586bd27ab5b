import type { ServerAddress } from "../folder/server-address.ts";

/** The server that REJOIN_URL names, if it is set. */
export function namedServer({ REJOIN_URL, REJOIN_TOKEN }: NodeJS.ProcessEnv): ServerAddress | undefined {
  if (!REJOIN_URL) return undefined;
  const isUrl = URL.canParse(REJOIN_URL) && /^https?:$/.test(new URL(REJOIN_URL).protocol);
  if (!isUrl) throw new Error("REJOIN_URL must be an http or https URL, such as http://localhost:4280.");
  if (!REJOIN_TOKEN) throw new Error("REJOIN_URL is set, so REJOIN_TOKEN must be too.");
  return { url: REJOIN_URL, token: REJOIN_TOKEN };
}
