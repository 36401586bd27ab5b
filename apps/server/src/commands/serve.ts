import { resolve } from "node:path";
import { systemClock } from "@rejoin/protocol";
import open from "open";
import { readEnvironment } from "../environment.ts";
import { LINK_LIFETIMES_S } from "../identity.ts";
import { createErrorLog } from "../log.ts";
import { startServer } from "../server.ts";

export interface ServeOptions {
  port: number;
  host: string;
  publicUrl?: URL;
  dataDir: string;
  open: boolean;
}

export async function serve(options: ServeOptions): Promise<void> {
  const dataDir = resolve(options.dataDir);
  const environment = readEnvironment(process.env);
  const onError = createErrorLog();
  const server = await startServer({ ...options, ...environment, dataDir, clock: systemClock, onError });

  // Heard once: a second signal ends the process at once, which loses nothing either.
  const signalled = new Promise((quit) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, quit);
  });
  console.log(`
  Rejoin is running at ${server.url}
  Its data is in ${environment.databaseUrl ? "PostgreSQL" : dataDir}

  Sign in: ${await server.createSignInLink()}

  The link works once, for ${LINK_LIFETIMES_S.signIn / 60} minutes. For another, run "rejoin login" or "npm run login".
`);
  // The browser gets a link of its own, so that the printed one still works.
  if (options.open && process.stdout.isTTY) await open(await server.createSignInLink()).catch(onError);

  await signalled;
  await server.close();
  process.exit(0);
}
