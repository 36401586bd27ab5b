import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { createErrorLog, createLog, hostSettingsFrom, printable, SettingsFile } from "@rejoin/link/node";
import { systemClock } from "@rejoin/protocol";
import open from "open";
import pDefer from "p-defer";
import { readEnvironment } from "../environment.ts";
import { assertNoPairedHost, expectLocalHost, HostKeeper } from "../host/keeper.ts";
import { LINK_LIFETIMES_S } from "../identity.ts";
import { usualServiceSettings } from "../paths.ts";
import { type RunningServer, type ServerOptions, startServer } from "../server.ts";
import { handOver, inheritedPort, untilToldToQuit } from "../successor.ts";
import { resolveWorkspace } from "../workspace.ts";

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
  return serveUntilSignal({ ...flags, workspace }, null, (server, options) => welcome(server, options, flags)).catch(
    (cause) => {
      // Whoever ends that process by hand would only see it come back.
      if (new SettingsFile(usualServiceSettings()).tryRead()?.options.dataDir !== resolve(flags.dataDir)) throw cause;
      const hint = 'A service is installed on this data folder. See "rejoin service status".';
      throw new Error(`${cause.message}\n${hint}`, { cause });
    },
  );
}

/** What a service manager runs. It prints no sign-in link, which would stay in the manager's log. */
export async function serveAsService(settingsPath: string): Promise<void> {
  const settings = new SettingsFile(settingsPath);
  try {
    const { options, variables, hasHostJob } = settings.read();
    Object.assign(process.env, variables);
    const publicUrl = options.publicUrl ? new URL(options.publicUrl) : undefined;
    // Backups must not stop because a project has been deleted.
    const workspace = existsSync(options.workspace) ? options.workspace : homedir();
    await serveUntilSignal({ ...options, publicUrl, workspace }, hasHostJob ? variables : null, async () => {
      settings.failure = null;
    });
  } catch (error) {
    if (settings.exists) settings.failure = (error as Error).message;
    throw error;
  }
}

/** With `ofHostService`, a service manager keeps the host, and gives it those variables. */
async function serveUntilSignal(
  flags: ServerFlags,
  ofHostService: NodeJS.ProcessEnv | null,
  onStarted: (server: RunningServer, options: ServerOptions) => Promise<void>,
): Promise<never> {
  const environment = readEnvironment(process.env);
  // A person at a terminal is told the rest in words.
  const log = createLog(environment.logLevel ?? (process.stderr.isTTY ? "error" : "info"));
  const hostSettings = hostSettingsFrom(ofHostService ?? process.env);
  const restartAsked = pDefer<true>();
  const toldToQuit = inheritedPort ? untilToldToQuit() : undefined;
  const options: ServerOptions = {
    ...flags,
    port: inheritedPort ?? flags.port,
    ...environment,
    dataDir: resolve(flags.dataDir),
    workspace: resolveWorkspace(flags.workspace ?? "."),
    clock: systemClock,
    log,
    onError: createErrorLog(log),
    onRestart: () => restartAsked.resolve(true),
  };
  const { dataDir, onError } = options;
  await assertNoPairedHost(dataDir);
  const server = await startServer(options);

  // Only once the port is ours, so that a start which fails runs no pin and spends no capture.
  const quitting = toldToQuit ?? untilToldToQuit();
  const launch = { ...hostSettings, dataDir, isPaired: false, endsWhenForgotten: true };
  const keeper = ofHostService ? null : new HostKeeper(launch, onError);
  await Promise.race([expectLocalHost(server.hosts, launch.variables, onError), quitting]);
  await onStarted(server, options);

  if (await Promise.race([quitting.then(() => false), restartAsked.promise])) {
    log.info("restarting");
    await keeper?.letGo();
    await server.close();
    return handOver(Number(new URL(server.url).port || 80), quitting);
  }
  await server.drain(flags.drain * 1000);
  // Before the server closes, so that readers hear of the turns that this interrupts.
  await keeper?.quit();
  await server.close();
  log.info("stopped");
  process.exit(0);
}

async function welcome(server: RunningServer, options: ServerOptions, flags: WelcomeFlags): Promise<void> {
  if (inheritedPort) return console.log(`  Rejoin has restarted, at ${server.url}`);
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
