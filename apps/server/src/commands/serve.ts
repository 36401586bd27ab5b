import { resolve } from "node:path";
import { systemClock } from "@rejoin/protocol";
import open from "open";
import { readEnvironment } from "../environment.ts";
import { LINK_LIFETIMES_S } from "../identity.ts";
import { createErrorLog, createLog } from "../log.ts";
import { startServer } from "../server.ts";
import { resolveWorkspace } from "../workspace.ts";
import { printable } from "./terminal.ts";

export interface ServeOptions {
  port: number;
  host: string;
  publicUrl?: URL;
  allowOrigin?: string[];
  dataDir: string;
  workspace?: string;
  resume?: string;
  continue?: boolean;
  fresh?: boolean;
  open: boolean;
  /** In seconds. */
  drain: number;
}

export async function serve(options: ServeOptions): Promise<void> {
  const dataDir = resolve(options.dataDir);
  const environment = readEnvironment(process.env);
  // npm runs a script in the checkout, and says here where the person was.
  const workspace = resolveWorkspace(
    options.workspace ?? (process.env.npm_command === "start" ? process.env.INIT_CWD : undefined) ?? ".",
  );
  // A person at a terminal is told the rest in words.
  const log = createLog(environment.logLevel ?? (process.stderr.isTTY ? "error" : "info"));
  const onError = createErrorLog(log);
  const server = await startServer({
    ...options,
    ...environment,
    dataDir,
    workspace,
    clock: systemClock,
    log,
    onError,
  });
  const { decision, conversationId, receipt } = await server.decideResume({ ...options, conversation: options.resume });
  // The page asks the same question, so it is told whatever the flags have settled.
  const isSettled = decision === "explicit" || decision === "fresh" || options.continue;
  const settled = conversationId ? `?${new URLSearchParams({ conversation: conversationId })}` : "?fresh=true";
  const createLink = async (): Promise<string> =>
    (await server.createSignInLink()).replace("#", () => `${isSettled ? settled : ""}#`);

  // Heard once: a second signal ends the process at once, which loses nothing either.
  const signalled = new Promise((quit) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, quit);
  });
  console.log(`
  Rejoin is running at ${server.url}
  Its data is in ${environment.databaseUrl ? "PostgreSQL" : dataDir}
${receipt ? `  ${printable(receipt)}\n` : ""}
  Sign in: ${await createLink()}

  The link works once, for ${LINK_LIFETIMES_S.signIn / 60} minutes. For another, run "rejoin login" or "npm run login".
`);
  // The browser gets a link of its own, so that the printed one still works.
  if (options.open && process.stdout.isTTY) await open(await createLink()).catch(onError);

  await signalled;
  await server.drain(options.drain * 1000);
  await server.close();
  log.info("stopped");
  process.exit(0);
}
