import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { systemClock } from "@rejoin/protocol";
import open from "open";
import { readEnvironment } from "../environment.ts";
import { LINK_LIFETIMES_S } from "../identity.ts";
import { createErrorLog, createLog } from "../log.ts";
import { onQuitSignal } from "../quit-signals.ts";
import { type RunningServer, type ServerOptions, startServer } from "../server.ts";
import { SettingsFile } from "../service/settings.ts";
import { resolveWorkspace } from "../workspace.ts";
import { printable } from "./terminal.ts";

/** Those that `serve` and `service install` share. */
export interface ServerFlags {
  port: number;
  host: string;
  publicUrl?: URL;
  allowOrigin?: string[];
  dataDir: string;
  workspace?: string;
  /** In seconds. */
  drain: number;
}

interface WelcomeFlags {
  resume?: string;
  continue?: boolean;
  fresh?: boolean;
  open: boolean;
}

export function serve(flags: ServerFlags & WelcomeFlags): Promise<never> {
  // npm runs a script in the checkout, and says here where the person was.
  const workspace = flags.workspace ?? (process.env.npm_command === "start" ? process.env.INIT_CWD : undefined);
  return serveUntilSignal({ ...flags, workspace }, (server, options) => welcome(server, options, flags)).catch(
    (cause) => {
      // Whoever ends that process by hand would only see it come back.
      if (new SettingsFile().tryRead()?.options.dataDir !== resolve(flags.dataDir)) throw cause;
      const hint = 'A service is installed on this data folder. See "rejoin service status".';
      throw new Error(`${cause.message}\n${hint}`, { cause });
    },
  );
}

/** What a service manager runs. It prints no sign-in link, which would stay in the manager's log. */
export async function serveAsService(settingsPath: string): Promise<void> {
  const settings = new SettingsFile(settingsPath);
  try {
    const { options, variables } = settings.read();
    Object.assign(process.env, variables);
    const publicUrl = options.publicUrl ? new URL(options.publicUrl) : undefined;
    // Backups must not stop because a project has been deleted.
    const workspace = existsSync(options.workspace) ? options.workspace : homedir();
    await serveUntilSignal({ ...options, publicUrl, workspace }, async () => {
      settings.failure = null;
    });
  } catch (error) {
    if (settings.exists) settings.failure = (error as Error).message;
    throw error;
  }
}

async function serveUntilSignal(
  flags: ServerFlags,
  onStarted: (server: RunningServer, options: ServerOptions) => Promise<void>,
): Promise<never> {
  const environment = readEnvironment(process.env);
  // A person at a terminal is told the rest in words.
  const log = createLog(environment.logLevel ?? (process.stderr.isTTY ? "error" : "info"));
  const options: ServerOptions = {
    ...flags,
    ...environment,
    dataDir: resolve(flags.dataDir),
    workspace: resolveWorkspace(flags.workspace ?? "."),
    clock: systemClock,
    log,
    onError: createErrorLog(log),
  };
  const server = await startServer(options);

  const signalled = new Promise<void>(onQuitSignal);
  await onStarted(server, options);
  await signalled;
  await server.drain(flags.drain * 1000);
  await server.close();
  log.info("stopped");
  process.exit(0);
}

async function welcome(server: RunningServer, options: ServerOptions, flags: WelcomeFlags): Promise<void> {
  const { decision, conversationId, receipt } = await server.decideResume({ ...flags, conversation: flags.resume });
  // The page asks the same question, so it is told whatever the flags have settled.
  const conversation = conversationId ?? flags.resume;
  const isSettled = decision === "explicit" || decision === "fresh" || flags.continue || flags.resume;
  const settled = conversation ? `?${new URLSearchParams({ conversation })}` : "?fresh=true";
  const createLink = async (): Promise<string> =>
    (await server.createSignInLink()).replace("#", () => `${isSettled ? settled : ""}#`);

  const login = process.env.npm_command === "start" ? "npm run login" : "rejoin login";
  console.log(`
  Rejoin is running at ${server.url}
  Its data is in ${options.databaseUrl ? "PostgreSQL" : options.dataDir}
${receipt ? `  ${printable(receipt)}\n` : ""}
  Sign in: ${await createLink()}

  The link works once, for ${LINK_LIFETIMES_S.signIn / 60} minutes. For another, run "${login}".
`);
  // The browser gets a link of its own, so that the printed one still works.
  if (flags.open && process.stdout.isTTY) await open(await createLink()).catch(options.onError);
}
